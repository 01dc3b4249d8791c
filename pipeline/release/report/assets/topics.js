// The page of topics: what it is showing, its address, and the controls that change it.

let view;

const fieldsOf = ({ topic, stance, words, among, order }) => ({ topic: topic?.topic_id, stance, q: words, among, order });

function viewAt(fields) {
  const topic = (/^\d+$/.test(fields.topic) && topics.get(Number(fields.topic))) || null;
  return {
    topic, root: topic && unfoldTo(topic), stance: fields.stance ?? "", holderPages: 1, pages: view?.pages ?? 1,
    words: fields.q ?? "",
    among: TOPIC_FILTERS.has(fields.among) ? fields.among : "",
    order: ORDERS.has(fields.order) ? fields.order : "",
  };
}

function change(changes, gesture) {
  Object.assign(view, changes);
  writeAddress(fieldsOf(view), gesture);
  draw();
}

function draw() {
  keepingFocus(() => {
    drawTree(view);
    drawTopic(view);
  });
}

const chosenRow = () => byId("tree").querySelector("[aria-current=true]");

function revealTopic() {
  if (!view.topic) return;
  if (!isNarrow() && !byId("tree").contains(document.activeElement)) chosenRow()?.scrollIntoView({ block: "nearest" });
  if (isNarrow() || byId("topic").getBoundingClientRect().top < 0) byId("topic").scrollIntoView({ block: "start" });
  if (isNarrow()) byId("topic").focus({ preventScroll: true });
}

function unchoose() {
  const id = chosenRow()?.id;
  change({ topic: null, stance: "" });
  bringIntoView((id && byId(id)) || byId("finder"), isNarrow() ? "center" : "nearest");
}

onClick("a[data-topic]", (link, click) => {
  if (click.ctrlKey || click.metaKey || click.shiftKey) return;
  click.preventDefault();
  const topic = topics.get(Number(link.dataset.topic)), isInTree = byId("tree").contains(link);
  change({ topic, root: isInTree ? view.root : unfoldTo(topic), stance: "", holderPages: 1 });
  revealTopic();
});
onClick("button.fold", ({ value }) => {
  if (!unfolded.delete(value)) unfolded.add(value);
  draw();
});
onClick("#unchoose", unchoose);
onClick("#more", () => showMore("tree", "more", () => change({ pages: byId("tree").children.length / TOPICS_PAGE + 1 })));
onClick("#more-holders", () => showMore("holders", "more-holders", () => change({ holderPages: view.holderPages + 1 })));
addEventListener("input", ({ target: { id, value } }) => {
  change({ [id]: value, ...(id === "stance" ? { holderPages: 1 } : { pages: 1, root: null }) }, id);
});
addEventListener("keydown", ({ key, target }) => key === "Escape" && view.topic && !target.matches("input, select") && unchoose());

fill(byId("edition"), `version ${DATA.version}`);
fill(byId("title"), counted(topics.size, "topic"));
fill(byId("notice"), DATA.notice);
followAddress((fields) => {
  view = viewAt(fields);
  draw();
}, revealTopic);
