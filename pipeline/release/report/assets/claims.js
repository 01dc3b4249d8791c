// The claims as they stood, and the chosen one in full.

const GROUPS = { like: "Likes", dislike: "Dislikes", habit: "Habits", motive: "Motives" };
// Read from the claim that points, then from the one pointed to.
const LINKS = {
  shifts_to: ["Gave way to", "Took over from"],
  refines: ["Narrows", "Is narrowed by"],
  part_of: ["Is part of", "Draws on"],
};
const groupOf = (claim) => (claim.kind === "interest" ? claim.polarity : claim.kind);
const onset = (claim) => claim.states[0].valid_from;

/** In order of onset, so that the list only grows as time goes on. */
function drawClaims({ time, claim: chosen }) {
  const held = [...claims.values()].filter((claim) => stateAt(claim, time)).sort((a, b) => onset(a) - onset(b));
  const groups = [...new Set([...Object.keys(GROUPS), ...held.map(groupOf)])].map((group) => {
    const members = held.filter((claim) => groupOf(claim) === group);
    const buttons = members.map((claim) => html("li", claimButton(claim, time, claim === chosen)));
    return members.length && [html("h3", GROUPS[group] ?? capital(group)), html("ul", buttons)];
  });
  fill(byId("claims"), html("h2", held.length ? counted(held.length, "claim") : "No claims"), groups,
    !held.length && html("p.note", "Nothing in the log so far is evidence enough for one."));
}

function claimButton(claim, time, isChosen) {
  const { state } = stateAt(claim, time), { supports, contradicts } = evidenceCounts(claim, time);
  return html(`button.claim.${state}`, { id: `claim-${claim.claim_id}`, value: claim.claim_id, "aria-pressed": isChosen },
    html("span.text", claim.statement),
    html("small", dotted(
      html("span.state", state),
      `${number(supports)} for` + (contradicts ? `, ${number(contradicts)} against` : ""),
      claim.sensitive && "sensitive",
      isWithheld(claim, time) && "withheld")));
}

const isWithheld = (claim, time) => claim.withheld_from !== null && claim.withheld_from < time;

function drawChosen(axis, snapshot) {
  const { claim, time } = snapshot;
  if (!claim) {
    return fill(byId("chosen"), html("p.note",
      claims.size && "Choose a claim to light up its evidence. ",
      "Move the slider to go back in time, or click an event to read it."));
  }
  const { state, valid_from } = stateAt(claim, time), { supports, contradicts } = evidenceCounts(claim, time);
  fill(byId("chosen"),
    html("h2.text", claim.statement),
    html("p.note", dotted(
      [html(`span.state.${state}`, capital(state)), ` since ${formatted(valid_from, DATE)}`],
      `${number(supports)} supporting and ${counted(contradicts, "contradicting event")}`,
      isWithheld(claim, time) && `the user asked on ${formatted(claim.withheld_from, DATE)} that it not be used`)),
    time === END && IS_WHOLE && hindsight(claim),
    claim.links.filter(({ other }) => stateAt(other, time)).map(linkLine),
    strengthPlot(axis, snapshot),
    html("p.legend", "Strength is the share of recent observed events that support it (above) or contradict it (below)."));
}

/** What only the whole history can tell. */
function hindsight({ dynamics, horizon, effect, q_value }) {
  const known = dotted(
    ...[dynamics, horizon].filter((term) => term !== "unknown").map(spaced),
    effect !== null && `${Math.exp(effect).toFixed(1)} times the support expected`,
    q_value !== null && (q_value < 0.001 ? "q < 0.001" : `q = ${q_value.toPrecision(1)}`));
  return known.length && html("p.note", { id: "hindsight" }, "With hindsight: ", known);
}

function linkLine({ relation, other, forward }) {
  const words = LINKS[relation]?.[forward ? 0 : 1] ?? capital(relation);
  return html("p.note", `${words} `, html("button.plain.text", { value: other.claim_id }, other.statement));
}
