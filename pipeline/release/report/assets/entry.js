// One event as text. A direct message comes with the rest of its thread so far.

const isChat = (event) => PLATFORMS.get(event.platform)?.kind === "chat";
const isTyped = (turn) => turn.origin === "observed";
const timeOf = (event) => formatted(event.ts, DATA.dates_only && event.observed ? DATE : { ...DATE, ...CLOCK });
const threadAt = (event, time) => (event.thread ? before(event.thread, time) : [event]);

function entry({ event, relation, step, cause }, { subject, time, picked }) {
  const parts = threadAt(event, time), later = (event.thread?.length ?? 1) - parts.length;
  const reason = subject?.is === "claim" && ruleOf(subject)[relation];
  const isMarked = (part) => parts.length > 1 && (part === picked || (!step && citationOf(subject, part)));
  return [
    html("small",
      relation && html(`span.relation.${relation}`, step && `${step}. `, capital(relation), reason && `: ${reason}`),
      cause && html("span", `from step ${cause.step}`),
      html("span.text", event.thread ? threadHeadline(event, parts.length) : headline(event)),
      !event.observed && html("span.invented-text", "invented")),
    itemLine(event),
    event.change && html("p.text.invented-text", event.observed && "Its invented calendar entry: ", event.change.title),
    parts.map((part) => part.turns.map((turn) => bubble(turn, part, isMarked(part)))),
    later && html("p.note", `${counted(later, "later message")} in this thread.`),
  ];
}

/** The item is what an observed event is evidence of, so it shows whatever was invented around it. */
function itemLine(event) {
  if (event.text === null || event.turns.some(({ text }) => text === event.text)) return null;
  if (event.text === "") return html("p.quiet", "An item without text");
  return html(event.item_origin === "observed" ? "p.text" : "p.text.invented-text",
    isChat(event) && event.turns.length && html("span.quiet", "Prompted by: "), event.text);
}

const bubble = (turn, event, isMarked) => html(
  `p.turn.text.${turn.origin}${turn.speaker === "user" ? ".own" : ""}${isMarked ? ".marked" : ""}`,
  html("b", speakerOf(turn, event), isTyped(turn) && ", as typed", event.thread && html("time", ` · ${timeOf(event)}`)),
  html("span", turn.text));

function headline(event) {
  const action = spaced(event.action) + (event.signal ? ` (${spaced(event.signal)})` : "");
  return dotted(timeOf(event), platformTitle(event.platform), action, contacts.get(event.contact_id),
    event.app && `logged in ${event.app}`);
}

const threadHeadline = ({ platform, contact_id }, count) => (
  dotted(platformTitle(platform), `${counted(count, "direct message")} with ${contacts.get(contact_id)}`));

function speakerOf({ speaker }, { platform }) {
  if (speaker === "user") return user.name;
  if (speaker === "assistant") return (platform === "companion" && companion?.name) || "Assistant";
  return contacts.get(speaker);
}
