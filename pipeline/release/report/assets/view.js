// What a user's page is showing, and its address.

const NARROWEST = 3 ** -8;
const LISTS = { claim: "claims", question: "questions", story: "stories" };
const OWN_TABS = { claim: ["evidence", "mentions"], question: ["evidence"], story: ["steps"] };
const NO_FILTER = { words: "", platform: "", only: "" }, WHOLE = { from: 0, width: 1 };
// The share of the axis that is left on each side of a story.
const STORY_MARGIN = 0.1;

const tabsOf = (subject) => [...(OWN_TABS[subject?.is] ?? []), "conversations", "events"];
const atTime = (time, spacing) => ({ time, place: SPACINGS[spacing].ofTime(time) });
const around = (place, width) => ({ width, from: clamp(place - width / 2, 0, 1 - width) });

/** The time and the range that show a subject. A claim is shown as of any time, so it has none. */
function framing(subject, spacing) {
  if (subject?.is === "question") return { ...atTime(subject.asked_at, spacing), ...WHOLE };
  if (subject?.is !== "story") return {};
  const end = atTime(Math.max(...subject.cited.map(({ event }) => justAfter(event))), spacing);
  const start = SPACINGS[spacing].ofEvent(subject.cited[0].event);
  const width = clamp((end.place - start) / (1 - 2 * STORY_MARGIN), Math.max(NARROWEST, leastStoryWidth(spacing)), 1);
  return { ...end, ...around((start + end.place) / 2, width) };
}

/** A story of one step still shows what went on around it. */
const leastStoryWidth = (spacing) => Math.min(1, spacing === "clock" ? DAY / (END - START) : 20 / events.length);

/** `place` is the cursor's, and `from` and `width` the range in view, all in the spacing's terms. */
const usualView = (subject, spacing) => ({
  time: END, place: 1, spacing, ...WHOLE, ...framing(subject, spacing),
  subject, list: LISTS[subject?.is] ?? "claims", among: "", listed: 1,
  tabName: tabsOf(subject)[0], picked: null, pages: 1, ...NO_FILTER,
});

/** Whatever in an address does not fit this page is passed over. */
function viewAt(fields) {
  const subject = Object.entries(SUBJECTS).map(([is, all]) => all.get(fields[is])).find(Boolean) ?? null;
  const view = usualView(subject, Object.hasOwn(SPACINGS, fields.by) ? fields.by : FITTING_SPACING);
  const time = parseTime(fields.at ?? ""), [from, width] = (fields.zoom ?? "").split(",").map(Number);
  if (!Number.isNaN(time)) Object.assign(view, atTime(clamp(time, START, END), view.spacing));
  if (from >= 0 && width > 0) Object.assign(view, around(from + width / 2, clamp(width, NARROWEST, 1)));
  if (/^\d+$/.test(fields.event) && events[fields.event]?.ts < view.time) view.picked = events[fields.event];
  if (Object.values(LISTS).includes(fields.list)) view.list = fields.list;
  if (tabsOf(subject).includes(fields.tab)) view.tabName = fields.tab;
  if (LANES.includes(fields.platform)) view.platform = fields.platform;
  return { ...view, words: fields.q ?? "", only: fields.only ?? "", among: fields.among ?? "" };
}

/** Only what differs from the usual view of the subject, so that addresses stay short. */
function fieldsOf(view) {
  const usual = usualView(view.subject, view.spacing), differs = (...names) => names.some((name) => view[name] !== usual[name]);
  return {
    ...(view.subject && { [view.subject.is]: view.subject.id }),
    at: differs("time") && timeText(view.time),
    event: view.picked?.seq,
    tab: differs("tabName") && view.tabName,
    list: differs("list") && view.list,
    among: view.among,
    q: view.words, platform: view.platform, only: view.only,
    by: view.spacing !== FITTING_SPACING && view.spacing,
    zoom: differs("from", "width") && [view.from, view.width].map((share) => +share.toFixed(9)).join(),
  };
}

/** ISO 8601 in UTC, to the microsecond, since a state begins one microsecond after an event. */
function timeText(time) {
  const seconds = Math.floor(time / SECOND), fraction = time - seconds * SECOND;
  return `${new Date(seconds * 1000).toISOString().slice(0, 19)}${fraction ? `.${`${fraction}`.padStart(6, "0")}` : ""}Z`;
}

function parseTime(text) {
  const [, day, clock = "00:00", fraction = ""] = text.match(/^(\d{4}-\d\d-\d\d)(?:[T ]([\d:]+)(?:\.(\d{1,6}))?Z?)?$/) ?? [];
  return day ? Date.parse(`${day}T${clock}Z`) * 1000 + Number(fraction.padEnd(6, "0")) : NaN;
}
