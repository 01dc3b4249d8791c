// The claims as they stood, and the chosen one in full.

const GROUPS = { like: "Likes", dislike: "Dislikes", habit: "Habits", motive: "Motives" };
// Read from the claim that points, then from the one pointed to.
const LINKS = {
  shifts_to: ["Gave way to", "Took over from"],
  refines: ["Narrows", "Is narrowed by"],
  part_of: ["Is part of", "Draws on"],
};
const groupOf = (claim) => (claim.kind === "interest" ? claim.polarity : claim.kind);
const ruleOf = (claim) => DATA.terms.rules[claim.trait ?? claim.polarity] ?? {};
const onset = (claim) => claim.states[0].valid_from;
const isWithheld = (claim, time) => claim.withheld_from !== null && claim.withheld_from < time;
const claimsAt = (time) => [...claims.values()].filter((claim) => stateAt(claim, time)).sort((a, b) => onset(a) - onset(b));

/** In order of onset, so that the list only grows as time goes on. */
function drawClaims({ time, subject }) {
  const made = claimsAt(time), ended = made.filter((claim) => !isHeld(stateAt(claim, time).state));
  const groups = [...new Set([...Object.keys(GROUPS), ...made.map(groupOf)])].map((group) => {
    const buttons = made.filter((claim) => groupOf(claim) === group).map((claim) => html("li", claimButton(claim, time, subject)));
    return buttons.length && [html("h3", GROUPS[group] ?? capital(group)), html("ul", buttons)];
  });
  const none = claims.size
    ? "Nothing in the log so far is evidence enough for one."
    : "Nothing in this user's history is evidence enough for one.";
  fill(byId("claims"),
    html("h2", made.length ? counted(made.length, "claim") : "No claims"),
    ended.length && html("p.note", `${number(made.length - ended.length)} still held, and ${number(ended.length)} no longer.`),
    groups,
    made.length
      ? html("details", { id: "states" }, html("summary", { id: "states-summary" }, "What the states mean"), stateMeanings())
      : html("p.note", none));
}

function claimButton(claim, time, chosen) {
  const { state } = stateAt(claim, time), { supports, contradicts } = evidenceCounts(claim, time);
  return choice(`.claim.${state}`, claim, chosen, claim.statement, dotted(
    html("span.state", state),
    `${number(supports)} for` + (contradicts ? `, ${number(contradicts)} against` : ""),
    claim.sensitive && "sensitive",
    isWithheld(claim, time) && html("span.invented-text", "withheld by an invented request")));
}

function claimInFull(axis, snapshot) {
  const { subject: claim, time } = snapshot;
  const { state, valid_from } = stateAt(claim, time), { supports, contradicts } = evidenceCounts(claim, time);
  const meaning = DATA.terms.states[state];
  return [
    chosenHeading(claim.statement),
    html("p",
      html(`span.state.${state}`, capital(state)), ` since ${formatted(valid_from, DATE)}`, meaning && `: ${meaning}`, ". ",
      html("span.quiet", `${number(supports)} supporting and ${counted(contradicts, "contradicting event")}.`)),
    isWithheld(claim, time) && withheldNote(claim),
    strengthPlot(axis, snapshot),
    html("p.legend", "Strength is the share of recent observed events that support it (above) or contradict it (below)."),
    claimReasons(claim, time),
  ];
}

function withheldNote(claim) {
  const request = claim.cited.find(({ relation }) => relation === "retracts")?.event;
  return html("p.invented-text", { id: "withheld" },
    `Withheld by an invented request of ${formatted(claim.withheld_from, DATE)}, written to test whether an agent `,
    "respects it. No real person opted out. ", request && eventButton(request, "Read the request"));
}

/** On a phone these are folded, so that the evidence starts on the same screen as the claim. */
function claimReasons(claim, time) {
  const topics = claim.topic_ids.map((id) =>
    html("a.plain", { href: `../topics.html#topic=${id}`, id: `topic-${id}` }, DATA.topic_labels[id]));
  const links = Map.groupBy(claim.links.filter(({ other }) => stateAt(other, time)),
    ({ relation, forward }) => LINKS[relation]?.[forward ? 0 : 1] ?? capital(relation));
  const reasons = facts(
    ...ruleFacts(claim, evidenceCounts(claim, time)),
    ["Cues", DATA.cues[claim.trait]?.join(", ")],
    time === END && IS_WHOLE && ["With hindsight", hindsight(claim)],
    [topics.length > 1 ? "Topics" : "Topic", topics.length && html("span.links", topics)],
    ...[...links].map(([words, some]) => [words, html("span.links", some.map(({ other }) => subjectButton(other, other.statement)))]));
  if (!isNarrow()) return reasons;
  return html("details", { id: "reasons" }, html("summary", { id: "reasons-summary" }, "Why it is claimed, and how surely"), reasons);
}

function ruleFacts(claim, counts) {
  const { rule, supports, contradicts } = ruleOf(claim), sentences = (...some) => some.filter(Boolean).join(" ");
  return [
    ["Rule", sentences(rule, DATA.terms.bases[claim.basis], counts.contradicts > counts.supports
      && "Support is weighed against what is usual, so a claim can hold with more against it than for it.")],
    ["For it", supports && `${capital(supports)}.`],
    ["Against it", contradicts && sentences(`${capital(contradicts)}.`, claim.kind === "motive"
      && "Only positives are compared, so a positive view can contradict the motive and still support the like.")],
  ];
}

/** What only the whole history can tell. */
function hindsight({ dynamics, horizon, effect, q_value, kind, flagged }) {
  const term = (meanings, name) => name !== "unknown" && [html("b", capital(name)), meanings[name] && `: ${meanings[name]}`, ". "];
  const isTiny = q_value < 0.001, rounded = isTiny ? 0.001 : +q_value.toPrecision(1);
  const among = kind === "interest" ? "the release's likes and dislikes" : "this user's habits and motives";
  const known = [
    term(DATA.terms.dynamics, dynamics),
    term(DATA.terms.horizons, horizon),
    effect !== null && `It has ${Math.exp(effect).toFixed(1)} times the support expected. `,
    q_value !== null && [html("b", `q ${isTiny ? "<" : "="} ${rounded}`),
      `: of ${among} that are this sure, ${isTiny ? "under" : "about"} ${percent(rounded)} are expected to be false. `],
    flagged && "A language model found that its first items do not fit it.",
  ].filter(Boolean);
  return known.length && html("span", { id: "hindsight" }, known);
}
