// The city and the calendar as they stood.

const ENTRIES_AHEAD = 8, ENTRIES_PAST = 3;
const WEEKDAY = { weekday: "short", day: "numeric", month: "short" };
const zones = new Map(stays.map(({ city, timezone }) => [city, timezone]));

function drawCity({ time }) {
  const stay = stayAt(time);
  fill(byId("city"), stay ? dotted(
    `${stay.away ? "Away" : "At home"} in ${stay.city}, ${stay.country}`,
    `${localTime(time, CLOCK, stay.timezone)} local`,
  ) : "Nowhere yet");
}

function drawCalendar({ time }) {
  const entries = calendarAt(time);
  const ahead = entries.filter(({ ends_at }) => ends_at > time), past = entries.filter(({ ends_at }) => ends_at <= time);
  fill(byId("calendar"),
    html("h2", "Calendar"),
    html("p.note", "Invented, and in local time."),
    html("h3", "Now and ahead"),
    html("ol", { id: "ahead" }, ahead.slice(0, ENTRIES_AHEAD).map((one) => calendarEntry(one, time))),
    !ahead.length && html("p.note", "Nothing is planned."),
    ahead.length > ENTRIES_AHEAD && html("p.note", `And ${number(ahead.length - ENTRIES_AHEAD)} more.`),
    past.length && [html("h3", "Lately"), html("ol.quiet", past.slice(-ENTRIES_PAST).reverse().map((one) => calendarEntry(one, time)))]);
}

function calendarEntry({ title, starts_at, ends_at, city, attendees, op }, now) {
  const local = (time, fields) => localTime(time, fields, zones.get(city));
  const day = Math.abs(starts_at - now) > YEAR / 4 ? DATE : WEEKDAY;
  const when = ends_at - starts_at > DAY
    ? `${local(starts_at, day)} to ${local(ends_at, day)}`
    : `${local(starts_at, day)}, ${local(starts_at, CLOCK)}–${local(ends_at, CLOCK)}`;
  const company = attendees.length && `with ${attendees.map((id) => contacts.get(id)).join(", ")}`;
  return html("li", html("span.text", title), html("small", dotted(when, op === "updated" && "moved")),
    html("small.text", dotted(city, company)));
}
