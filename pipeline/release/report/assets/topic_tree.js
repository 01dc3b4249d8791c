// The topics as a tree of broader and narrower ones, or as a flat list when they are searched.

const TOPICS_PAGE = 40;

const topics = new Map(rows("topics").map((topic) => (
  [topic.topic_id, { ...topic, children: [], counts: [], statements: [], holders: [] }])));
for (const table of ["counts", "statements", "holders"]) for (const row of rows(table)) topics.get(row.topic_id)?.[table].push(row);

/** How many users hold this stance on the topic at the end of their history. */
const holding = (topic, stance) => sum(topic.counts.filter((row) => row.stance === stance && isHeld(row.state)).map(({ n }) => n));

for (const topic of topics.values()) {
  topic.parents = topic.parent_ids.map((id) => topics.get(id)).filter(Boolean);
  for (const parent of topic.parents) parent.children.push(topic);
  Object.assign(topic, { likes: holding(topic, "like"), dislikes: holding(topic, "dislike") });
  topic.words = [topic.label, topic.detail, topic.category, ...topic.terms, ...topic.samples].filter(Boolean).join("\n").toLowerCase();
}

const ORDERS = new Map([
  ["", ["Most held", (a, b) => b.likes + b.dislikes - a.likes - a.dislikes || b.n_events - a.n_events]],
  ["events", ["Most events", (a, b) => b.n_events - a.n_events]],
  ["name", ["By name", (a, b) => a.label.localeCompare(b.label, "en")]],
]);
const TOPIC_FILTERS = new Map([
  ["", ["Every topic", () => true]],
  ["sensitive", ["Sensitive", ({ sensitive }) => sensitive]],
  ["disliked", ["Disliked", ({ dislikes }) => dislikes > 0]],
  ["unclaimed", ["With no claim", ({ counts }) => !counts.length]],
  ...[...new Set([...topics.values()].map(({ domain }) => domain))].sort().map((domain) => (
    [domain, [`Domain: ${domain}`, (topic) => topic.domain === domain]])),
]);

// A topic can have several parents, so a row is known by its path from the top, such as `4-17`.
const unfolded = new Set();

/** Unfolds one way down to a topic, unless it is in sight already. */
function unfoldTo(topic) {
  const way = [];
  for (let above = topic.parents[0]; above && !way.includes(above); above = above.parents[0]) way.unshift(above);
  way.forEach((_, n) => unfolded.add(way.slice(0, n + 1).map(({ topic_id }) => topic_id).join("-")));
  return way[0] ?? topic;
}

function drawTree(view) {
  const { words, among, order, pages } = view, isTree = !words.trim() && !among;
  const matches = matcher(words), isNamed = (topic) => matches(topic.label.toLowerCase());
  const found = [...topics.values()].filter((topic) => (isTree ? !topic.parents.length : matches(topic.words)));
  // A match in the name comes before one in a term or an item.
  const kept = found.filter(TOPIC_FILTERS.get(among)[1]).sort((a, b) => isNamed(b) - isNamed(a) || ORDERS.get(order)[1](a, b));
  const shown = kept.slice(0, TOPICS_PAGE * Math.max(pages, Math.ceil((kept.indexOf(view.root) + 1) / TOPICS_PAGE)));
  if (byId("words").value !== words) byId("words").value = words;
  fillSelect(byId("among"), [...TOPIC_FILTERS].map(([value, [name]]) => [value, name]), among);
  fillSelect(byId("order"), [...ORDERS].map(([value, [name]]) => [value, name]), order);
  const broadest = kept.length < topics.size
    ? `The ${number(kept.length)} broadest; unfold one for those within it. ` : "";
  fill(byId("count"),
    !topics.size ? "The items' text gave none." : isTree ? broadest : `${number(kept.length)} of ${number(topics.size)} match. `,
    kept.length && ["The figures are the users who ", html("span.key.supports", "like"), " and ", html("span.key.contradicts", "dislike"),
      " each when their history ends."]);
  fill(byId("tree"), shown.map((topic) => treeRow(topic, [], isTree, view)));
  fill(byId("more"), `Show more (${number(kept.length - shown.length)} left)`).hidden = shown.length === kept.length;
}

function treeRow(topic, above, isTree, view) {
  const way = [...above, topic.topic_id], path = way.join("-");
  const children = isTree ? topic.children.filter(({ topic_id }) => !way.includes(topic_id)) : [];
  const isOpen = children.length > 0 && unfolded.has(path);
  const fold = { id: `fold-${path}`, value: path, "aria-expanded": isOpen, "aria-label": `Topics within ${topic.label}` };
  return html("li",
    html("div.row",
      isTree && (children.length ? html("button.fold", fold, "›") : html("span.fold")),
      topicLink(topic, `row-${path}`, view,
        html("span.text", topic.label, " ", topic.sensitive && html("span.chip", "sensitive"),
          children.length && html("small", ` ${number(children.length)}\u00a0within`)),
        html("span.number.supports", { title: "Users who like it" }, topic.likes && number(topic.likes)),
        html("span.number.contradicts", { title: "Users who dislike it" }, topic.dislikes && number(topic.dislikes)))),
    isOpen && html("ul", children.toSorted(ORDERS.get(view.order)[1]).map((child) => treeRow(child, way, isTree, view))));
}

const topicLink = (topic, id, view, ...children) => html("a", {
  id, href: addressOf(fieldsOf({ ...view, topic, stance: "" })), "data-topic": topic.topic_id, "aria-current": topic === view.topic,
}, children);
