// Keeps the reader's place: the keyboard's focus through a redraw, and what was chosen in sight.

const isShown = (node) => Boolean(node?.isConnected && node.getClientRects().length);
/** Whether the page is one column. The style sheets have the same width. */
const isNarrow = () => matchMedia("(max-width: 800px)").matches;

/** If the focused element is replaced, its successor gets the focus; if it goes, the nearest region around it does. */
function keepingFocus(redraw) {
  const focused = document.activeElement, regions = [];
  for (let node = focused.parentElement; node; node = node.parentElement) if (node.hasAttribute("tabindex")) regions.push(node);
  const unfolded = [...document.querySelectorAll("details[id][open]")];
  redraw();
  for (const { id } of unfolded) byId(id)?.setAttribute("open", "");
  if (focused === document.body || isShown(focused)) return;
  [focused.id && byId(focused.id), ...regions].find((node) => node && isShown(node))?.focus({ preventScroll: true });
}

/** Runs `extend`, which adds to a list. If its button then goes, the focus moves to the first new member. */
function showMore(list, button, extend) {
  const members = () => byId(list).children, count = members().length;
  extend();
  if (isShown(byId(button))) return;
  const first = members()[count], target = first?.querySelector("a, button") ?? first;
  if (target === first) first?.setAttribute("tabindex", -1);
  target?.focus();
}

function bringIntoView(node, block = "nearest") {
  node.focus({ preventScroll: true });
  node.scrollIntoView({ block });
}

/** A button that cannot act keeps the focus, which `disabled` would drop. */
const setUsable = (id, usable) => byId(id).setAttribute("aria-disabled", !usable);

/** Calls `act` with each usable element that matches the selector and is clicked, now or after any redraw. */
function onClick(selector, act) {
  addEventListener("click", (click) => {
    const node = click.target.closest?.(selector);
    if (node && node.getAttribute("aria-disabled") !== "true") act(node, click);
  });
}
