// A user's page: redrawing, and which control does what.

const SLIDER_STEPS = Number(byId("slider").max);
const ZOOM = 3;

let view, axis, snapshot;

function change(changes, gesture) {
  const timelineTop = () => byId("timeline").getBoundingClientRect().top;
  const top = timelineTop(), isNewTime = "time" in changes;
  Object.assign(view, { pages: 1 }, changes);
  writeAddress(fieldsOf(view), gesture);
  draw();
  // In one column the claims stand above the timeline, and their number at the new time must not move it.
  if (isNewTime && isNarrow()) scrollBy(0, timelineTop() - top);
}

function draw() {
  axis = makeAxis(view, byId("lanes").getBoundingClientRect().width);
  const share = clamp((view.place - view.from) / view.width, 0, 1);
  // A claim stays chosen while the slider is before its onset, but nothing of it shows.
  const awaited = view.subject?.is === "claim" && !stateAt(view.subject, view.time) ? view.subject : null;
  const subject = awaited ? null : view.subject;
  const cursor = axis.left + share * (axis.right - axis.left);
  snapshot = { ...view, subject, awaited, cursor, lit: litMarks(axis, subject, view.time) };
  keepingFocus(() => {
    drawControls(share);
    drawLanes(axis, snapshot);
    drawChosen(axis, snapshot);
    for (const drawPart of [drawCity, drawPicked, drawChooser, drawCalendar, drawEventList]) drawPart(snapshot);
  });
}

function drawControls(share) {
  const now = `${formatted(view.time, DATE)}, ${formatted(view.time, CLOCK)} UTC`;
  fill(byId("now"), now);
  byId("slider").value = share * SLIDER_STEPS;
  byId("slider").setAttribute("aria-valuetext", now);
  for (const button of byId("spacing").children) button.setAttribute("aria-pressed", button.value === view.spacing);
  setUsable("zoom-out", view.width < 1);
  setUsable("zoom-in", view.width > NARROWEST * 1.01);
  setUsable("earlier", view.from > 0);
  setUsable("later", view.from < 1 - view.width);
  setUsable("whole", view.width < 1 || view.time < END);
}

function drawHeading() {
  fill(byId("edition"), dotted(`version ${DATA.version}`, `user ${DATA.user_id}`, `${user.split} split`));
  fill(byId("name"), user.name);
  fill(byId("notice"), DATA.notice);
  fill(byId("observed-from"), DATA.notice ? "drawn from a model of the log" : "from the log");
  fill(byId("profile"), "Invented name and life: ", dotted(profile.job, profile.home_city));
  const span = profile.last_ts - profile.first_ts;
  fill(byId("history"),
    `${counted(profile.n_observed, "observed event")} ${span ? `over ${duration(span)} from` : "on"} `,
    `${formatted(profile.first_ts, DATE)}, and ${number(profile.n_generated)} invented. `,
    DATA.time_step !== "exact"
      ? `Observed times are rounded to the ${DATA.time_step}. `
      : DATA.dates_only && "The log has dates, but no times of day. ",
    !IS_WHOLE && html("strong", `This page holds only the first ${number(events.length)}, and what was claimed and asked by then.`));
}

onClick("[data-choose]", ({ dataset, value }) => {
  const subject = SUBJECTS[dataset.choose].get(value);
  if (subject === view.subject) return unchoose();
  choose(subject);
  revealChosen();
});
onClick("[data-open]", ({ value }) => {
  openEvent(events[value], true);
  bringIntoView(byId("picked"));
});
onClick("#unchoose", unchoose);
onClick("#unpick", () => change({ picked: null }));
onClick("#previous", () => stepBy(-1));
onClick("#next", () => stepBy(1));
onClick("#lists button", ({ value }) => change({ list: value, listed: 1 }));
onClick("#tabs button", ({ value }) => {
  change({ tabName: value, only: "" });
  if (byId("entries").getBoundingClientRect().top > innerHeight * 0.8) byId("reader").scrollIntoView({ block: "nearest" });
});
onClick("#to-reader", ({ value }) => {
  change({ tabName: value, only: "" });
  bringIntoView(byId("reader"), "start");
});
onClick("#more", () => showMore("entries", "more", () => change({ pages: view.pages + 1 })));
onClick("#chooser .more", ({ id }) => {
  const list = `${view.list}-list`;
  showMore(list, id, () => change({ listed: byId(list).children.length / CHOICES + 1, pages: view.pages }));
});
onClick("#spacing button", ({ value }) => change({ spacing: value, ...WHOLE, ...atTime(view.time, value) }));
onClick("#zoom-in", () => zoom(1 / ZOOM));
onClick("#zoom-out", () => zoom(ZOOM));
onClick("#earlier", () => pan(-1));
onClick("#later", () => pan(1));
onClick("#whole", () => change({ ...WHOLE, ...atPlace(1) }));
byId("slider").addEventListener("input", ({ target }) => {
  change(atPlace(Math.min(1, view.from + (view.width * target.value) / SLIDER_STEPS)), "slider");
});
for (const id of ["words", "platform", "only"]) {
  byId(id).addEventListener("input", ({ target }) => change({ [id]: target.value, picked: null }, id));
}
byId("among").addEventListener("input", ({ target }) => change({ among: target.value, listed: 1 }, "among"));
byId("lanes").addEventListener("click", clickLanes);
byId("lanes").addEventListener("pointermove", (move) => drawTip(pointer(move).mark));
byId("lanes").addEventListener("pointerleave", () => drawTip(null));
addEventListener("keydown", onKey);
new ResizeObserver(() => byId("lanes").getBoundingClientRect().width !== axis.right + MARGIN && draw()).observe(byId("slider"));

drawHeading();
followAddress((fields) => {
  view = viewAt(fields);
  draw();
}, () => (view.picked ? bringIntoView(byId("picked")) : view.subject && revealChosen()));
