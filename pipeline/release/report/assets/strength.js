// A claim's strength: the share of the user's recent observed events that support it, and that contradict it.

// "Recent" is a running mean over about a sixth of the events so far, so it suits any history and needs no hindsight.
// The floor keeps the first few events from dominating the plot.
const RECENT_SHARE = 1 / 6, RECENT_FLOOR = 40;
const STRENGTH_HEIGHT = 92, STATE_BAND = 5;

function strengths(claim, time) {
  const relations = new Map(claim.cited.map(({ event, relation }) => [event, relation]));
  let supports = 0, contradicts = 0;
  return before(events, time).filter((event) => event.observed).map((event, n) => {
    const memory = Math.max(RECENT_FLOOR, n * RECENT_SHARE), relation = relations.get(event);
    supports += ((relation === "supports") - supports) / memory;
    contradicts += ((relation === "contradicts") - contradicts) / memory;
    return { event, supports, contradicts };
  });
}

/** A whole session can fall in one column of pixels, which then shows its peak as well as where it ended. */
function columns(axis, points, side, cursor) {
  const found = new Map();
  for (const { event, [side]: last } of points) {
    const x = Math.min(axis.ofEvent(event), cursor), column = Math.max(x, axis.left);
    const peak = x < column ? last : Math.max(last, found.get(column)?.peak ?? 0);
    found.set(column, { x: column, peak, last });
  }
  return [...found.values()];
}

function strengthPlot(axis, { subject: claim, time, cursor }) {
  const points = strengths(claim, time);
  const peak = (side) => points.reduce((most, point) => Math.max(most, point[side]), 0);
  const up = peak("supports"), down = peak("contradicts"), scale = STRENGTH_HEIGHT / (up + down || 1);
  const zero = up * scale, bottom = STRENGTH_HEIGHT + 8;
  const area = (side, sign) => {
    const y = (level) => (zero + sign * level * scale).toFixed(1);
    const steps = columns(axis, points, side, cursor).map(({ x, peak, last }) => `H${x}V${y(peak)}V${y(last)}`);
    return svg(`path.area.${side}`, { d: `M${axis.left} ${zero}${steps.join("")}H${cursor}V${zero}` });
  };
  const share = (level, y) => svg("text", { x: axis.left - 8, y, "text-anchor": "end" }, `${+(100 * level).toPrecision(2)}%`);
  return svg("svg", { id: "strength", height: bottom + STATE_BAND + 14, role: "img", "aria-label": "The claim's strength over time" },
    gridLines(axis, 0, STRENGTH_HEIGHT),
    down > 0 && area("contradicts", 1),
    area("supports", -1),
    svg("path.rule", { d: `M${axis.left} ${zero}H${axis.right}` }),
    share(up, 8),
    down > 0 && share(down, STRENGTH_HEIGHT - 2),
    svg("text.name", { y: STRENGTH_HEIGHT / 2 + 4 }, "Strength"),
    svg("text", { y: bottom + 12 }, "State"),
    stateBands(axis, claim, time, bottom),
    svg("path.cursor", { d: `M${cursor} 0V${bottom + STATE_BAND}` }));
}

function stateBands(axis, claim, time, y) {
  return claim.states.filter((state) => state.valid_from <= time).map(({ state, valid_from }, n, begun) => {
    const x = axis.ofTime(valid_from), width = axis.ofTime(begun[n + 1]?.valid_from ?? time) - x;
    return [
      svg(`rect.standing.${state}`, { x, y, width, height: STATE_BAND }, svg("title", state)),
      width > LETTER * state.length && svg(`text.standing.${state}`, { x, y: y + STATE_BAND + 12 }, state),
    ];
  });
}
