// The invented storylines, and the chosen one, whose steps are numbered in the lanes.

const storyLanes = ({ cited }) => [...new Set(cited.map(({ event }) => platformTitle(event.platform)))];

function drawStories(snapshot) {
  fill(byId("stories-title"), stories.size ? counted(stories.size, "storyline") : "No storylines");
  fill(byId("stories-note"), stories.size ? "All invented. Choose one to follow it across the lanes." : "This user has none.");
  drawChoices("stories", [...stories.values()], snapshot, (story) => choice("", story, snapshot.subject, capital(story.kind),
    dotted(formatted(story.cited[0].ts, DATE), `${counted(story.cited.length, "step")} on ${storyLanes(story).join(", ")}`)));
}

function storyInFull(_, { subject: story, time }) {
  const { kind, source, cited, claim_id, asks } = story, like = claims.get(claim_id);
  const later = cited.length - before(cited, time).length, span = cited.at(-1).ts - cited[0].ts;
  return [
    chosenHeading(capital(kind), "Steps"),
    html("p.invented-text", `An invented story that grows from ${DATA.terms.story_sources[source] ?? spaced(source)}: `,
      `${counted(cited.length, "step")}${span ? ` over ${duration(span)}` : ""}, on ${storyLanes(story).join(", ")}. `,
      later && `${counted(later, "step")} ${later === 1 ? "lies" : "lie"} after the slider's time.`),
    facts(
      like && stateAt(like, time) && ["Grows from", subjectButton(like, like.statement)],
      !later && ["It can answer", asks.map(({ text, answer }) => html("p", `${text} `, html("b", answer)))]),
  ];
}
