// What a reader can do on a user's page. Each action changes the view, and brings its result into sight.

const atPlace = (place) => ({ place, time: SPACINGS[view.spacing].timeAt(place), picked: null });
/** The range in view, moved if it does not hold this place. */
const reaching = (place) => (place < view.from || place > view.from + view.width ? around(place, view.width) : {});

function zoom(factor) {
  const width = view.width * factor, centre = view.picked ? SPACINGS[view.spacing].ofEvent(view.picked) : view.place;
  change(around(centre, width > 0.99 ? 1 : Math.max(width, NARROWEST)), "zoom");
}

function pan(direction) {
  const from = clamp(view.from + (direction * view.width) / 2, 0, 1 - view.width);
  change({ from, ...atPlace(clamp(view.place + from - view.from, 0, 1)) }, "zoom");
}

function choose(subject) {
  // A story's zoom was not the reader's own, and would hide most of a claim's evidence.
  const range = view.subject?.is === "story" ? WHOLE : {};
  const list = LISTS[subject?.is] ?? view.list;
  change({
    ...range, ...framing(subject, view.spacing), ...NO_FILTER,
    subject, list, listed: list === view.list ? view.listed : 1, tabName: tabsOf(subject)[0], picked: null,
  });
}

function revealChosen() {
  const button = view.subject && byId(choiceId(view.subject));
  if (isNarrow()) return bringIntoView(byId(view.subject.is === "story" ? "plot" : "chosen"), "start");
  if (isShown(button)) bringIntoView(button);
  byId("timeline").scrollIntoView({ block: "nearest" });
}

function unchoose() {
  const id = choiceId(view.subject);
  choose(null);
  if (isShown(byId(id))) bringIntoView(byId(id), isNarrow() ? "center" : "nearest");
}

/** A lit event opens as of the slider's time, so that the others stay lit. Any other moves the time to just after it. */
function openEvent(event, keepsTime = citationOf(snapshot.subject, event)) {
  const { subject } = snapshot, scale = SPACINGS[view.spacing];
  const ownTab = subject?.is === "claim" && !event.observed ? "mentions" : tabsOf(subject)[0];
  const moved = { time: justAfter(event), place: scale.ofEvent(event.thread?.at(-1) ?? event), tabName: "events" };
  const kept = citationOf(subject, event) ? { tabName: ownTab } : {};
  change({ ...(keepsTime ? kept : moved), ...reaching(scale.ofEvent(event)), ...NO_FILTER, picked: event });
}

function pointer({ clientX, clientY, pointerType }) {
  // A click has whole pixels and a move has not, and both must find the same mark.
  const box = byId("lanes").getBoundingClientRect();
  const point = { x: Math.floor(clientX) - box.left, y: Math.floor(clientY) - box.top, isTouch: pointerType === "touch" };
  return { x: point.x, mark: markAt(axis, snapshot.lit, point) };
}

function clickLanes(click) {
  const { x, mark } = pointer(click);
  if (!mark) return change(atPlace(axis.placeAt(x)));
  if (mark.event) {
    openEvent(mark.event);
    return bringIntoView(byId("picked"));
  }
  // Each click on questions that share a spot goes to the next of them.
  const there = [...questions.values()].filter((one) => [mark, ...mark.others].some(({ question }) => question === one));
  choose(there.includes(view.subject) ? there[(there.indexOf(view.subject) + 1) % there.length] : mark.question);
  revealChosen();
}

function stepBy(direction) {
  const some = fellows(snapshot);
  openEvent(some[some.indexOf(view.picked) + direction]);
}

function onKey({ key, target }) {
  if (key !== "Escape" || target.matches("input[type=search], select")) return;
  if (view.picked) change({ picked: null });
  else if (view.subject) unchoose();
}
