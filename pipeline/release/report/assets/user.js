// A user's page: the view's state, the controls that change it, and redrawing.

const SLIDER_STEPS = Number(byId("slider").max);
const ZOOM = 3, NARROWEST = ZOOM ** -8;

// `place` is the cursor's, and `from` and `width` the range in view, all in the spacing's terms.
const view = {
  time: END, place: 1, spacing: fittingSpacing(), from: 0, width: 1,
  claim: null, tabName: "conversations", pages: 1, picked: null,
};
let axis;

function change(changes) {
  Object.assign(view, { pages: 1 }, changes);
  draw();
}

function draw() {
  const focused = document.activeElement.id;
  axis = makeAxis(view, byId("lanes").getBoundingClientRect().width);
  const share = clamp((view.place - view.from) / view.width, 0, 1);
  // A claim stays chosen while the slider is before its onset, but nothing of it shows.
  const claim = view.claim && stateAt(view.claim, view.time) ? view.claim : null;
  const snapshot = { ...view, claim, cursor: axis.left + share * (axis.right - axis.left) };
  drawControls(share);
  drawLanes(axis, snapshot);
  drawChosen(axis, snapshot);
  for (const drawPart of [drawCity, drawClaims, drawCalendar, drawEventList]) drawPart(snapshot);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

function drawControls(share) {
  const now = `${formatted(view.time, DATE)}, ${formatted(view.time, CLOCK)} UTC`;
  fill(byId("now"), now);
  byId("slider").value = share * SLIDER_STEPS;
  byId("slider").setAttribute("aria-valuetext", now);
  for (const button of byId("spacing").children) button.setAttribute("aria-pressed", button.value === view.spacing);
  byId("zoom-out").disabled = view.width === 1;
  byId("zoom-in").disabled = view.width <= NARROWEST;
  byId("earlier").disabled = view.from === 0;
  byId("later").disabled = view.from === 1 - view.width;
}

function drawHeading() {
  fill(byId("edition"), " · ", dotted(`version ${DATA.version}`, `user ${DATA.user_id}`, `${user.split} split`));
  fill(byId("name"), user.name);
  fill(byId("notice"), DATA.notice);
  fill(byId("observed-from"), DATA.notice ? "drawn from a model of the log" : "from the log");
  fill(byId("profile"), "Invented name and life: ", dotted(profile.job, profile.home_city));
  const span = profile.last_ts - profile.first_ts;
  fill(byId("history"),
    `${counted(profile.n_observed, "observed event")} ${span ? `over ${duration(span)} from` : "on"} `,
    `${formatted(profile.first_ts, DATE)}, and ${number(profile.n_generated)} invented. `,
    !IS_WHOLE && html("strong", `This page holds only the first ${number(events.length)}.`));
}

const atPlace = (place) => ({ place, time: SPACINGS[view.spacing].timeAt(place), picked: null });
const around = (place, width) => ({ width, from: clamp(place - width / 2, 0, 1 - width) });

function zoom(factor) {
  const width = view.width * factor;
  change(around(view.place, width > 0.99 ? 1 : width));
}

function pan(direction) {
  const from = clamp(view.from + (direction * view.width) / 2, 0, 1 - view.width);
  change({ from, ...atPlace(clamp(view.place + from - view.from, 0, 1)) });
}

function choose(claimId) {
  const claim = claims.get(claimId);
  change(claim === view.claim ? { claim: null } : { claim, tabName: "evidence" });
  byId(`claim-${claimId}`).focus({ preventScroll: true });
  if (view.claim) byId("timeline").scrollIntoView({ block: "nearest" });
}

function pointer({ clientX, clientY }) {
  const box = byId("lanes").getBoundingClientRect(), x = clientX - box.left;
  return { x, event: eventNear(axis, x, clientY - box.top) };
}

function clickLanes(click) {
  const { x, event } = pointer(click);
  if (!event) return change(atPlace(axis.placeAt(x)));
  change({ time: event.ts + 1, place: SPACINGS[view.spacing].ofEvent(event), picked: event, tabName: "events" });
}

function onButton(id, act) {
  byId(id).addEventListener("click", ({ target }) => target.closest("button") && act(target.closest("button").value));
}

onButton("claims", choose);
onButton("chosen", choose);
onButton("tabs", (tabName) => change({ tabName }));
onButton("more", () => change({ pages: view.pages + 1 }));
onButton("spacing", (spacing) => change({ spacing, from: 0, width: 1, place: SPACINGS[spacing].ofTime(view.time) }));
onButton("zoom-in", () => zoom(1 / ZOOM));
onButton("zoom-out", () => zoom(ZOOM));
onButton("earlier", () => pan(-1));
onButton("later", () => pan(1));
byId("slider").addEventListener("input", ({ target }) => {
  change(atPlace(Math.min(1, view.from + (view.width * target.value) / SLIDER_STEPS)));
});
byId("lanes").addEventListener("click", clickLanes);
byId("lanes").addEventListener("pointermove", (move) => {
  const { event, x } = pointer(move);
  drawTip(event, x);
});
byId("lanes").addEventListener("pointerleave", () => drawTip(null));
addEventListener("keydown", ({ key }) => key === "Escape" && change({ claim: null }));
addEventListener("resize", draw);

drawHeading();
draw();
