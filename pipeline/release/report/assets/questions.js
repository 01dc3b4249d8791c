// The questions that an agent is asked about this user, and the chosen one with its key.

const lettered = (option) => (option >= 0 && option < 26 ? String.fromCharCode(65 + option) : `no. ${option}`);

/** The ways to narrow the list, each with its words and its test. */
const QUESTION_FILTERS = new Map([
  ["", ["Every question", () => true]],
  ...runs.map((run) => [`missed:${run.name}`, [`Short of full marks: ${run.name}`, ({ id }) => isMissed(run.answers.get(id))]]),
  ...[...new Set([...questions.values()].map(({ type }) => type))].sort().map((type) => (
    [type, [capital(type), (question) => question.type === type]])),
]);

function drawQuestions(snapshot) {
  const among = QUESTION_FILTERS.has(snapshot.among) ? snapshot.among : "";
  const kept = [...questions.values()].filter(QUESTION_FILTERS.get(among)[1]);
  fill(byId("questions-title"), questions.size ? counted(questions.size, "question") : "No questions");
  fill(byId("questions-note"), questions.size
    ? "Put to an agent under test, which sees only what came before."
    : "This user has none. Only some users are asked, and only what their history can answer.");
  byId("among").hidden = !questions.size;
  fillSelect(byId("among"), [...QUESTION_FILTERS].map(([value, [words]]) => [value, words]), among);
  drawChoices("questions", kept, snapshot, (question) => choice("", question, snapshot.subject, question.prompt,
    [dotted(formatted(question.asked_at, DATE), spaced(question.type)), html("span.marks", runs.map((run) => runMark(run, question)))]));
}

function questionInFull(_, { subject: question, time }) {
  const { type, family, asked_at, prompt, options, cited, chance, pair_id } = question;
  const partner = pair_id && [...questions.values()].find((other) => other.pair_id === pair_id && other !== question);
  const grounds = question.claim_ids.map((id) => claims.get(id)).filter((claim) => claim && stateAt(claim, time));
  return [
    chosenHeading(capital(type)),
    html("p.note", dotted(`Invented question, asked ${formatted(asked_at, { ...DATE, ...CLOCK })}`, family,
      chance > 0 && `a guess scores ${decimal(chance)}`)),
    html("p.turn.generated.own.text", { id: "prompt" }, prompt),
    options.length && html("ol", { id: "options" }, options.map((_, n) => optionLine(question, n))),
    html("div", { id: "key" }, facts(
      ...(options.length ? [] : openKey(question)),
      ["Evidence", cited.length
        ? `${counted(cited.length, "event")}, lit up above and listed below.`
        : "The key cites no event, as when the point is that something never happened."],
      ["Rests on", grounds.length && html("span.links", grounds.map((claim) => subjectButton(claim, claim.statement)))],
      ["Pair", partner && subjectButton(partner, "Its look-alike, which has another answer")])),
    runs.length && [html("h3", "What each agent answered"), html("ul", { id: "answers" }, runs.map((run) => answerLine(run, question)))],
  ];
}

function optionLine({ id, shape, options, gains, best }, n) {
  const isGood = shape === "rank" ? gains[n] > 0 : n === best;
  const takers = runs.filter((run) => run.answers.get(id)?.choice === n).map(({ name }) => name);
  const remarks = dotted(
    isGood && html("span.relation.supports", shape === "rank" ? `Key: worth ${+gains[n].toFixed(2)}` : "Key: the right answer"),
    takers.length && `chosen by ${takers.join(", ")}`);
  return html(isGood ? "li.good" : "li", html("b", lettered(n)), html("div.text", options[n], remarks.length && html("small", remarks)));
}

function openKey({ reference, must_say, accepted, rivals, must_not_use, expected_calls, rubric }) {
  const quoted = (phrases) => phrases.map((phrase) => `“${phrase}”`);
  const ways = must_say.map((phrase, n) => quoted([...new Set([phrase, ...(accepted[n] ?? "").split("|").filter(Boolean)])]).join(" or "));
  return [
    ["Key", reference && html("b", reference)],
    ["Must say", ways.join("; ")],
    ["Wrong values", quoted(rivals).join(", ")],
    ["Must not use", quoted(must_not_use).join(", ")],
    ["Tool calls", expected_calls.map((call) => html("code", call))],
    ["A good reply", rubric],
  ];
}
