// The lists of claims, questions and stories, and the panel that shows the chosen one.

const CHOICES = 12;
const DRAW_LIST = { claims: drawClaims, questions: drawQuestions, stories: drawStories };
const IN_FULL = { claim: claimInFull, question: questionInFull, story: storyInFull };

const choiceId = ({ is, id }) => `${is}-${id}`;

const choice = (classes, subject, chosen, words, remarks) => html(`button.choice${classes}`,
  { id: choiceId(subject), value: subject.id, "data-choose": subject.is, "aria-pressed": subject === chosen },
  html("span.text", words), html("small.text", remarks));

/** A link to a subject or an event from elsewhere on the page. Its id lets the focus find it after a redraw. */
const subjectButton = (subject, words, from = "link") => html("button.plain.text",
  { id: `${from}-${choiceId(subject)}`, value: subject.id, "data-choose": subject.is }, words);
const eventButton = ({ seq }, words, from = "link") => html("button.plain",
  { id: `${from}-event-${seq}`, value: seq, "data-open": "" }, words);

function drawChooser(snapshot) {
  for (const button of byId("lists").children) {
    button.setAttribute("aria-pressed", button.value === snapshot.list);
    byId(button.value).hidden = button.value !== snapshot.list;
  }
  DRAW_LIST[snapshot.list](snapshot);
}

/** A long list comes a page at a time, and always reaches the chosen one. */
function drawChoices(list, all, { subject, listed }, button) {
  const shown = all.slice(0, CHOICES * Math.max(listed, Math.ceil((all.indexOf(subject) + 1) / CHOICES)));
  fill(byId(`${list}-list`), shown.map((one) => html("li", button(one))));
  fill(byId(`${list}-more`), `Show more (${number(all.length - shown.length)} left)`).hidden = shown.length === all.length;
}

const chosenHeading = (words, below = "Evidence") => html("div.titled", html("h2.text", words), html("div.controls",
  html("button.pill", { id: "to-reader", value: below.toLowerCase() }, `${below} ↓`), html("button.pill", { id: "unchoose" }, "Close")));

function drawChosen(axis, snapshot) {
  const { subject, awaited } = snapshot;
  if (subject) return fill(byId("chosen"), IN_FULL[subject.is](axis, snapshot));
  const hint = [claims.size && "Choose a claim to light up its evidence. ",
    "Move the slider to go back in time, or click an event to read it."];
  const remedy = awaited &&
    (stateAt(awaited, END) ? "Move the slider on to see it." : "It comes after the last event that this page holds.");
  fill(byId("chosen"), html("p.note", awaited ? `The chosen claim has not been made by this time. ${remedy}` : hint));
}
