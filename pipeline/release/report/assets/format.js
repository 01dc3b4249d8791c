// Numbers, times and vocabulary as people read them. A time is microseconds since 1970.

const SECOND = 1e6, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR, YEAR = 365.25 * DAY;
const PLATFORMS = new Map(DATA.platform_records.map((record) => [record.name, record]));
const DATE = { day: "numeric", month: "short", year: "numeric" };
const CLOCK = { hour: "2-digit", minute: "2-digit" };

const number = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const spaced = (term) => term.replaceAll("_", " ").replace(/\b(ai|id|ip|iban|url)\b/g, (letters) => letters.toUpperCase());
const capital = (term) => spaced(term).replace(/^./, (letter) => letter.toUpperCase());
const platformTitle = (name) => PLATFORMS.get(name)?.title ?? capital(name);
const percent = (share) => share.toLocaleString("en", { style: "percent", maximumFractionDigits: share < 0.1 ? 1 : 0 });
const decimal = (n) => n.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay: "negative" });
const sum = (counts) => counts.reduce((total, count) => total + count, 0);
const isHeld = (state) => DATA.held_states.includes(state);
const withCode = (text) => text.split("`").map((piece, n) => (n % 2 ? html("code", piece) : piece));
const stateMeanings = () => facts(...Object.entries(DATA.terms.states).map(([state, words]) => (
  [html(`span.state.${state}`, capital(state)), `${capital(words)}.`])));

/** A test of whether a text holds every word of a query, in any case and order. */
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.includes(word));
}

const dotted = (...parts) => parts.filter(Boolean).flatMap((part) => [" · ", part]).slice(1);

const formats = new Map();

function formatted(time, fields, timeZone = "UTC") {
  const key = JSON.stringify([fields, timeZone]);
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat("en-GB", { ...fields, timeZone }));
  return formats.get(key).format(Math.floor(time / 1000));
}

/** In a city's time zone, or in UTC if the browser is older than the zone. */
function localTime(time, fields, timeZone) {
  try {
    return formatted(time, fields, timeZone);
  } catch {
    return `${formatted(time, fields)} UTC`;
  }
}

function duration(length) {
  const units = [[YEAR, "year"], [DAY, "day"], [HOUR, "hour"], [MINUTE, "minute"]];
  const [size, unit] = units.find(([size]) => length >= 2 * size) ?? [];
  return unit ? counted(Math.round(length / size), unit) : "a moment";
}
