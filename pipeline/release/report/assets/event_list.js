// Events as text, latest first: a claim's evidence, its invented mentions, the conversations, or everything.

const PAGE = 12, TIP_LENGTH = 140;
const OF_A_CLAIM = ["evidence", "mentions"];
const isChat = (event) => PLATFORMS.get(event.platform)?.kind === "chat";
const isDirect = (event) => event.thread_id !== null && event.action.endsWith("_message");

/** Each gives entries, oldest first. An entry is an event, with the turns to show under it. */
const TABS = {
  evidence: (past, { claim, time }) => before(claim.cited, time).filter(({ event }) => event.observed),
  mentions: (past, { claim, time }) => before(claim.cited, time).filter(({ event }) => !event.observed),
  events: (past) => past.map((event) => ({ event })),
  conversations(past) {
    const entries = new Map();
    for (const event of past.filter(({ turns }) => turns.length)) {
      if (!isDirect(event) && !isChat(event) && !event.turns.some(isTyped)) continue;
      const key = isDirect(event) ? event.thread_id : event, earlier = entries.get(key)?.turns ?? [];
      entries.delete(key);
      entries.set(key, { event, turns: [...earlier, ...event.turns] });
    }
    return [...entries.values()];
  },
};

const isTyped = (turn) => turn.origin === "observed";

function drawEventList(snapshot) {
  const { time, claim, picked, pages } = snapshot;
  const tabName = OF_A_CLAIM.includes(snapshot.tabName) && !claim ? "conversations" : snapshot.tabName;
  // Events can share an instant, and the one that was clicked must come first.
  const past = picked ? events.slice(0, picked.seq + 1) : before(events, time);
  const entries = TABS[tabName](past, snapshot), shown = entries.slice(-PAGE * pages).reverse();
  for (const tab of byId("tabs").children) {
    tab.setAttribute("aria-pressed", tab.value === tabName);
    tab.disabled = OF_A_CLAIM.includes(tab.value) && !claim;
  }
  fill(byId("entries"), shown.length ? shown.map(entry) : html("li.note", "None by this time."));
  byId("more").hidden = shown.length === entries.length;
}

function entry({ event, relation, turns = event.turns }) {
  const subject = subjectOf(event);
  const isInvented = event.change || event.item_origin !== "observed";
  return html("li",
    html("small",
      relation && html(`span.relation.${relation}`, capital(relation)),
      html("span", headline(event)),
      !event.observed && html("span.invented-text", "invented")),
    subject && !turns.some(({ text }) => text === subject) && html(isInvented ? "p.text.invented-text" : "p.text",
      isChat(event) && turns.length && html("span.quiet", "Prompted by: "), subject),
    turns.map((turn) => html(`p.turn.text.${turn.origin}${turn.speaker === "user" ? ".own" : ""}`,
      html("b", speakerOf(turn, event), isTyped(turn) && ", as typed"), html("span", turn.text))));
}

function headline(event) {
  const when = formatted(event.ts, DATA.dates_only && event.observed ? DATE : { ...DATE, ...CLOCK });
  const action = spaced(event.action) + (event.signal ? ` (${spaced(event.signal)})` : "");
  return dotted(when, platformTitle(event.platform), action, contacts.get(event.contact_id));
}

const subjectOf = (event) => event.change?.title ?? event.text;

function speakerOf({ speaker }, { platform }) {
  if (speaker === "user") return user.name;
  if (speaker === "assistant") return (platform === "companion" && companion?.name) || "Assistant";
  return contacts.get(speaker);
}

function drawTip(event, x) {
  const tip = byId("tip");
  tip.hidden = !event;
  if (!event) return;
  const words = subjectOf(event) || event.turns[0]?.text || "";
  fill(tip, html("small", headline(event), !event.observed && " · invented"),
    words.length > TIP_LENGTH ? `${words.slice(0, TIP_LENGTH)}…` : words);
  tip.style.left = `${clamp(x - tip.offsetWidth / 2, 0, tip.parentNode.clientWidth - tip.offsetWidth)}px`;
  tip.style.top = `${byId("slider").offsetHeight + midline(event.platform) + LANE / 2}px`;
}
