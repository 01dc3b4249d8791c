// Where each mark stands in the lanes, and which one is under the pointer. Drawing and pointing share these places.

const LANES = [...new Set([...PLATFORMS.keys(), ...events.map((event) => event.platform)])];
const LANES_TOP = 22, LANE = 36, PLACES = 20, QUESTIONS = questions.size ? 28 : 0;
const LANES_BOTTOM = LANES_TOP + LANE * LANES.length;
const QUESTIONS_LINE = LANES_BOTTOM + QUESTIONS / 2, PLACES_TOP = LANES_BOTTOM + QUESTIONS + 4;
const RISE = { explicit_positive: 13, implicit_positive: 7, implicit_negative: -7, explicit_negative: -13 };
const STEP_RADIUS = 8;
// How near, in pixels, a mouse and a finger must come to a mark; and how near two marks are when one hides the other.
const REACH = 8, TOUCH_REACH = 22, OVERLAP = 3;

const MIDLINES = new Map(LANES.map((platform, n) => [platform, LANES_TOP + LANE * (n + 0.5) + 0.5]));
const midline = (platform) => MIDLINES.get(platform);
const heightOf = (event) => midline(event.platform) - (RISE[event.signal] ?? 0);
const markOf = (axis, event) => ({ event, x: axis.ofEvent(event), y: heightOf(event) });

/** The marks of the events that a subject has cited so far. */
function litMarks(axis, subject, time) {
  const marks = [];
  for (const { event, relation, step, cause } of before(subject?.cited ?? [], time)) {
    const x = axis.ofEvent(event);
    if (axis.shows(x)) marks.push({ event, relation, step, cause, x, y: heightOf(event) });
  }
  return subject?.is === "story" ? spreadOut(marks, axis) : marks;
}

/** Steps that would cover each other's numbers are moved apart, and stay on the axis. */
function spreadOut(steps, axis) {
  const gap = 2 * STEP_RADIUS + 1;
  for (const lane of Map.groupBy(steps, ({ event }) => event.platform).values()) {
    lane.forEach((step, n) => (step.x = Math.max(step.x, n ? lane[n - 1].x + gap : 0)));
    lane.reverse().forEach((step, n) => (step.x = Math.min(step.x, n ? lane[n - 1].x - gap : axis.right)));
  }
  return steps;
}

const questionMarks = (axis) => [...questions.values()]
  .map((question) => ({ question, x: axis.exactly(question.asked_at), y: QUESTIONS_LINE }))
  .filter(({ x }) => axis.shows(x));

/** Of marks that are equally near, the latest, which is drawn on top. */
function nearest(marks, distance, reach) {
  let found = null;
  for (const mark of marks) if (distance(mark) <= reach) [found, reach] = [mark, distance(mark)];
  return found;
}

const overlapping = (marks, { x, y }) => marks.filter((mark) => mark.y === y && Math.abs(mark.x - x) <= OVERLAP);

/** The mark at a point, with the `others` that it hides. A lit mark is drawn over the rest, so it comes first. */
function markAt(axis, lit, { x, y, isTouch }) {
  const reach = isTouch ? TOUCH_REACH : REACH, platform = LANES[Math.floor((y - LANES_TOP) / LANE)];
  const among = (marks, distance, reach) => {
    const found = nearest(marks, distance, reach);
    return found && { ...found, others: overlapping(marks, found).filter((mark) => mark !== found) };
  };
  // A dot is drawn over a cross at its spot.
  const direct = (mark) => Math.hypot(mark.x - x, mark.y - y) + (mark.relation === "contradicts" ? 1 : 0);
  // A tick is tall and thin, so the pointer's height counts for less.
  const sideways = (mark) => Math.hypot(mark.x - x, (mark.y - y) / 3);
  const isClose = (event) => event.platform === platform && Math.abs(axis.ofEvent(event) - x) <= reach + OVERLAP;
  const unlit = () => events.filter(isClose).map((event) => markOf(axis, event)).filter((mark) => axis.shows(mark.x));
  if (y >= LANES_BOTTOM && y < PLACES_TOP) return among(questionMarks(axis), sideways, reach);
  return among(lit, direct, reach + 1) ?? among(unlit(), sideways, reach);
}
