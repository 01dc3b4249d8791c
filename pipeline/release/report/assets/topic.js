// The chosen topic: what is on it, what is claimed of it, and of whom.

const HOLDERS_PAGE = 15;
const STANCES = { like: "Likes", dislike: "Dislikes", habit: "Habits", motive: "Motives" };
const stanceTitle = (stance) => STANCES[stance] ?? capital(stance);

function drawTopic(view) {
  const { topic } = view;
  document.body.classList.toggle("has-topic", topic !== null);
  if (!topic) return fill(byId("topic"), html("p.note", "Choose a topic to see its items, its claims and who holds them."));
  const links = (some, from) => some.length && html("span.links",
    some.map((other) => topicLink(other, `${from}-${other.topic_id}`, view, other.label)));
  const target = topics.get(topic.merged_into), samples = topic.samples.filter(Boolean);
  fill(byId("topic"),
    html("div.titled", html("h2.text", topic.label, " ", topic.sensitive && html("span.chip", "sensitive")),
      html("button.pill", { id: "unchoose" }, "Close")),
    html("p.note", dotted(counted(topic.n_items, "item"), counted(topic.n_events, "event"),
      topic.n_events && `${percent(topic.n_positive / topic.n_events)} positive`, `topic ${topic.topic_id}`)),
    topic.blocked ? html("p.warning", "The release's owner blocked it.")
      : !topic.claimable && !target && html("p.warning", "It has no name good enough to support a claim."),
    facts(
      ["Merged into", target && links([target], "target")],
      ["Terms", topic.terms.join(", ")],
      ["Often about", topic.detail],
      ["Category", topic.category && `${topic.category}, in ${topic.domain}`],
      ["Broader", links(topic.parents, "parent")]),
    topic.children.length && html("details", { id: "narrower" },
      html("summary", { id: "narrower-summary" }, counted(topic.children.length, "narrower topic")), links(topic.children, "child")),
    html("h3", "Items"),
    html("p.note", topic.samples.length < topic.n_items
      ? `A random sample: ${number(topic.samples.length)} of ${number(topic.n_items)}.` : topic.n_items ? "All of them." : "It has none.",
      samples.length < topic.samples.length && ` Left out here: ${number(topic.samples.length - samples.length)} without text.`),
    html("ul", { id: "samples" }, samples.map((text) => html("li.text", text))),
    html("h3", "Claims"),
    topic.counts.length ? [claimCounts(topic), holderList(view)] : html("p.note", "No claim is about this topic."));
}

function claimCounts({ counts, statements }) {
  const total = sum(counts.map(({ n }) => n)), order = Object.keys(STANCES), states = Object.keys(DATA.terms.states);
  const byStance = [...Map.groupBy(counts, ({ stance }) => stance)].sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
  const charted = byStance.map(([stance, some]) => {
    const held = sum(some.filter(({ state }) => isHeld(state)).map(({ n }) => n)), all = sum(some.map(({ n }) => n));
    some.sort((a, b) => states.indexOf(a.state) - states.indexOf(b.state));
    return {
      label: stanceTitle(stance),
      note: some.map(({ state, n }) => `${number(n)} ${state}`).join(", "),
      parts: { [{ like: "supports", dislike: "contradicts" }[stance] ?? "observed"]: held, ended: all - held },
      figure: `${number(held)} held`,
    };
  });
  const isEvery = sum(statements.map(({ n }) => n)) === total;
  return [
    html("p.note", `${counted(total, "claim")} in the whole release, as they stand at the end of each history.`,
      DATA.blind && " This blind copy has none of the test users."),
    html("div.bars", { id: "stances" }, bars(charted)),
    html("details", { id: "states" }, html("summary", { id: "states-summary" }, "What the states mean"), stateMeanings()),
    html("h3", isEvery ? "How they read" : "The commonest wordings"),
    html("ul", { id: "statements" }, statements.map(({ statement, n }) =>
      html("li", html("span.text", statement), html("span.number", number(n))))),
  ];
}

function holderList({ topic, stance, holderPages }) {
  const stances = [...new Set(topic.counts.map((row) => row.stance))], chosen = stances.includes(stance) ? stance : "";
  const isKept = (row) => !chosen || row.stance === chosen;
  const kept = topic.holders.filter(isKept), total = sum(topic.counts.filter(isKept).map(({ n }) => n));
  const shown = kept.slice(0, HOLDERS_PAGE * holderPages), select = html("select", { id: "stance", "aria-label": "Which claims" });
  fillSelect(select, [["", "Every claim"], ...stances.map((one) => [one, stanceTitle(one)])], chosen);
  return [
    html("div.titled", html("h3", "Who holds them"), stances.length > 1 && select),
    html("p.note", { id: "holders-note" },
      kept.length < total ? `A sample: ${number(kept.length)} of ${number(total)}. ` : `All ${number(total)}. `,
      "Users with a page come first, then the strongest claims still held. Names are invented. ",
      kept.some(({ has_page }) => !has_page) && ["To give a user a page, pass their id to ", html("code", "report --user"), "."]),
    html("ul", { id: "holders" }, shown.map(holderLine)),
    shown.length < kept.length && html("button.plain", { id: "more-holders" }, `Show more (${number(kept.length - shown.length)} left)`),
  ];
}

function holderLine({ user_id, name, has_page, claim_id, statement, state, effect }) {
  const words = [
    html("span", html("span.name.invented-text", name), " ", html("code", user_id.slice(0, 12))),
    html("small.text", dotted(statement, html(`span.state.${state}`, state),
      effect !== null && `${Math.exp(effect).toFixed(1)} times the support expected`)),
  ];
  return html("li", has_page ? html("a", { href: `users/${user_id}.html#claim=${claim_id}` }, words) : html("div", words));
}
