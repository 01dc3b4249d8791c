// The shared time axis. A spacing maps each time to a place from 0 to 1, and the axis shows a range of those places.

const GUTTER = 78, MARGIN = 8;
const LABEL_WIDTH = 64;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const SPACINGS = {
  clock: {
    ofEvent: (event) => (event.ts - START) / (END - START),
    ofTime: (time) => (time - START) / (END - START),
    timeAt: (place) => Math.round(START + place * (END - START)),
  },
  event: {
    ofEvent: (event) => event.seq / events.length,
    ofTime(time) {
      const last = partitionPoint(events, ({ ts }) => ts < time) - 1;
      if (last < 0) return 0;
      const from = events[last].ts, to = events[last + 1]?.ts ?? END;
      return (last + Math.min(1, (time - from) / (to - from))) / events.length;
    },
    timeAt(place) {
      const at = place * events.length, last = Math.floor(at);
      const from = events[last]?.ts ?? END, to = events[last + 1]?.ts ?? END;
      return Math.round(from + (at - last) * (to - from));
    },
  },
};

/** By event if most observed events would share three of a hundred columns, as with one session or a few. */
function fittingSpacing() {
  const columns = Array(100).fill(0), observed = events.filter((event) => event.observed);
  for (const event of observed) columns[Math.floor(100 * SPACINGS.clock.ofEvent(event))]++;
  const [first, second, third] = columns.sort((a, b) => b - a);
  return observed.length >= 10 && first + second + third > observed.length / 2 ? "event" : "clock";
}

const FITTING_SPACING = fittingSpacing();

function makeAxis({ spacing, from, width }, pixels) {
  const scale = SPACINGS[spacing], left = GUTTER, right = pixels - MARGIN;
  const x = (place) => Math.round(2 * (left + ((place - from) / width) * (right - left))) / 2;
  const placeAt = (pixel) => clamp(from + (width * (pixel - left)) / (right - left), from, from + width);
  const axis = {
    left, right, placeAt,
    ofEvent: (event) => x(scale.ofEvent(event)),
    exactly: (time) => x(scale.ofTime(time)),
    ofTime: (time) => clamp(x(scale.ofTime(time)), left, right),
    timeAt: (pixel) => scale.timeAt(placeAt(pixel)),
    shows: (pixel) => pixel >= left && pixel <= right,
  };
  const room = Math.max(2, Math.floor((right - left) / LABEL_WIDTH));
  const ticks = (spacing === "clock" ? roundTicks : evenTicks)(axis, room);
  return { ...axis, ticks: ticks.filter(({ label }, n) => label !== ticks[n - 1]?.label) };
}

/** Where most ticks share a day with another, only the first of them names it, and the rest name the hour. */
function evenTicks({ left, right, timeAt }, room) {
  const count = Math.ceil(room * 0.7);
  const places = Array.from({ length: count }, (_, n) => left + ((n + 0.5) / count) * (right - left));
  const days = places.map((x) => formatted(timeAt(x), DATE)), byHour = new Set(days).size <= count / 2;
  return places.map((x, n) => ({ x, label: byHour && days[n] === days[n - 1] ? formatted(timeAt(x), CLOCK) : days[n] }));
}

function roundTicks({ left, right, timeAt, ofTime }, room) {
  const first = timeAt(left), last = timeAt(right), least = (last - first) / room;
  const steps = [MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 4 * DAY, 7 * DAY, 14 * DAY];
  const step = steps.find((step) => step >= least), times = [];
  let fields = { day: "numeric", month: "short" };
  if (step) {
    for (let time = Math.ceil(first / step) * step; time <= last; time += step) times.push(time);
  } else {
    const months = [1, 3, 6, 12, 24, 60, 120].find((n) => (n * YEAR) / 12 >= least) ?? 600;
    const startOf = (month) => Date.UTC(1970, month) * 1000;
    let month = Math.floor((12 * first) / YEAR / months) * months;
    for (; startOf(month) <= last; month += months) if (startOf(month) >= first) times.push(startOf(month));
    fields = months < 12 ? { month: "short", year: "numeric" } : { year: "numeric" };
  }
  return times.map((time) => ({ x: ofTime(time), label: formatted(time, time % DAY ? CLOCK : fields) }));
}

const gridLines = (axis, top, bottom) => svg("path.rule.muted", { d: axis.ticks.map(({ x }) => `M${x} ${top}V${bottom}`).join("") });
