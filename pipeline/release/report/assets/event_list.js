// Events as text, latest first: a subject's evidence, its invented mentions, the conversations, or everything.
// A story's steps come in their own order.

const PAGE = 12;
const isConversation = (event) => event.turns.length > 0 && (event.thread || isChat(event) || event.turns.some(isTyped));

/** One entry for a whole thread, at its latest message. */
function byThread(entries) {
  const latest = new Map(entries.filter(({ event }) => event.thread).map((one) => [one.event.thread, one]));
  return entries.filter((one) => !one.event.thread || latest.get(one.event.thread) === one);
}

const plainEntries = (some) => byThread(some.map((event) => ({ event })));

/** Each gives entries, oldest first. */
const TABS = {
  evidence: ({ subject, time }) => byThread(before(subject.cited, time).filter(({ event }) => event.observed || subject.is !== "claim")),
  mentions: ({ subject, time }) => byThread(before(subject.cited, time).filter(({ event }) => !event.observed)),
  steps: ({ subject, time }) => before(subject.cited, time),
  conversations: ({ time }) => plainEntries(before(events, time).filter(isConversation)),
  events: ({ time }) => plainEntries(before(events, time)),
};

/** The kinds of entry that a list can be narrowed to, each with its words and its test. */
const KINDS = {
  supports: ["Supporting", ({ relation }) => relation === "supports"],
  contradicts: ["Contradicting", ({ relation }) => relation === "contradicts"],
  expresses: ["Expressing it", ({ relation }) => relation === "expresses"],
  retracts: ["Retracting it", ({ relation }) => relation === "retracts"],
  explicit: ["Explicit", ({ event }) => event.signal?.startsWith("explicit")],
  implicit: ["Implicit", ({ event }) => event.signal?.startsWith("implicit")],
  positive: ["Positive", ({ event }) => event.signal?.endsWith("positive")],
  negative: ["Negative", ({ event }) => event.signal?.endsWith("negative")],
  observed: ["Observed", ({ event }) => event.observed],
  invented: ["Invented", ({ event }) => !event.observed],
  chats: ["Chats", ({ event }) => isChat(event)],
  direct: ["Direct messages", ({ event }) => event.thread],
  typed: ["Really typed", ({ event }) => event.turns.some(isTyped)],
};

function kindsOf(tabName, subject) {
  if (tabName === "evidence") return subject.is === "claim"
    ? ["supports", "contradicts", "explicit", "implicit"]
    : ["observed", "invented"];
  return {
    mentions: ["expresses", "retracts"],
    steps: [],
    conversations: ["chats", "direct", "typed"],
    events: ["observed", "invented", "positive", "negative", "explicit", "implicit", "typed"],
  }[tabName];
}

/** What a search reads, in lower case. */
const wordsOf = (event) => (event.words ??= [
  event.text, event.change?.title, contacts.get(event.contact_id), ...event.turns.map(({ text }) => text),
].filter(Boolean).join("\n").toLowerCase());

function filtered(entries, { words, platform, time }, only) {
  const matches = matcher(words);
  return entries.filter((one) => (!platform || one.event.platform === platform) && (!only || KINDS[only][1](one))
    && (!words || matches(threadAt(one.event, time).map(wordsOf).join("\n"))));
}

function drawEventList(snapshot) {
  const { subject, picked, pages } = snapshot, tabs = tabsOf(subject);
  const tabName = tabs.includes(snapshot.tabName) ? snapshot.tabName : "conversations";
  const kinds = kindsOf(tabName, subject), only = kinds.includes(snapshot.only) ? snapshot.only : "";
  const all = TABS[tabName](snapshot), kept = filtered(all, snapshot, only);
  // The list goes back from the open event, which may share its instant with many others.
  const start = picked ? kept.findIndex(({ event }) => event === picked || (event.thread && event.thread === picked.thread)) : -1;
  const reachable = start < 0 || tabName === "steps" ? kept : kept.slice(0, start + 1);
  const shown = tabName === "steps" ? kept : reachable.slice(-PAGE * pages).reverse();
  for (const tab of byId("tabs").children) {
    tab.setAttribute("aria-pressed", tab.value === tabName);
    tab.hidden = !tabs.includes(tab.value);
  }
  drawFilters(snapshot, kinds, only);
  fill(byId("count"), all.length && [
    kept.length < all.length ? `${number(kept.length)} of ${number(all.length)} match` : `${number(all.length)} so far`,
    tabName === "steps" ? "." : reachable.length < kept.length ? ", going back from the open event." : ", latest first."]);
  fill(byId("entries"), shown.length
    ? shown.map((one) => html("li.entry", entry(one, snapshot)))
    : html("li.note", all.length ? "None matches." : "None by this time."));
  byId("more").hidden = shown.length === reachable.length;
}

function drawFilters({ words, platform }, kinds, only) {
  byId("filters").hidden = !kinds.length;
  if (byId("words").value !== words) byId("words").value = words;
  fillSelect(byId("platform"), [["", "Any lane"], ...LANES.map((name) => [name, platformTitle(name)])], platform);
  fillSelect(byId("only"), [["", "Any kind"], ...kinds.map((kind) => [kind, KINDS[kind][0]])], only);
}
