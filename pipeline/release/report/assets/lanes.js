// A lane for each platform, and under them where the user was. Marks of one kind share a path, which keeps it quick.

const LANES = [...new Set([...PLATFORMS.keys(), ...events.map((event) => event.platform)])];
const LANES_TOP = 22, LANE = 36, PLACES = 20;
const LANES_BOTTOM = LANES_TOP + LANE * LANES.length;
const RISE = { explicit_positive: 13, implicit_positive: 7, implicit_negative: -7, explicit_negative: -13 };
// How near, in pixels, the pointer must come to an event; and about how wide a letter of a city's name is.
const REACH = 8, LETTER = 6.5;

const midline = (platform) => LANES_TOP + LANE * (LANES.indexOf(platform) + 0.5) + 0.5;
const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const cross = (x, y, r) => `M${x - r} ${y - r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`;

function drawLanes(axis, { time, claim, cursor }) {
  const past = before(events, time), height = LANES_BOTTOM + PLACES + 4;
  byId("lanes").setAttribute("height", height);
  fill(byId("lanes"),
    gridLines(axis, LANES_TOP - 4, LANES_BOTTOM),
    axis.ticks.map(({ x, label }) => svg("text", { x, y: 12, "text-anchor": "middle" }, label)),
    LANES.map((platform) => [
      svg("path.rule", { d: `M${axis.left} ${midline(platform)}H${axis.right}` }),
      svg("text.name", { y: midline(platform) + 4 }, platformTitle(platform)),
    ]),
    svg("g.future", marks(axis, events.slice(past.length))),
    svg(claim ? "g.muted" : "g", marks(axis, past)),
    stayStrips(axis, time),
    svg("path.cursor", { d: `M${cursor} ${LANES_TOP - 6}V${height}` }),
    claim && evidenceMarks(axis, before(claim.cited, time)));
}

function marks(axis, some) {
  const ticks = new Set(), rings = new Set();
  for (const event of some) {
    const x = axis.ofEvent(event), y = midline(event.platform);
    if (!axis.shows(x)) continue;
    if (event.observed) ticks.add(`M${Math.floor(x) + 0.5} ${y}v${-RISE[event.signal]}`);
    else rings.add(circle(Math.round(x), y, 2.5));
  }
  return [svg("path.observed", { d: [...ticks].join("") }), svg("path.invented", { d: [...rings].join("") })];
}

function evidenceMarks(axis, cited) {
  const paths = { mentions: "", contradicts: "", supports: "" };
  for (const { event, relation } of cited) {
    const x = axis.ofEvent(event), y = midline(event.platform) - (RISE[event.signal] ?? 0);
    if (!axis.shows(x)) continue;
    if (relation === "supports") paths.supports += circle(x, y, 4);
    else if (relation === "contradicts") paths.contradicts += cross(x, y, 3);
    else paths.mentions += circle(x, y, 4.5);
  }
  return Object.entries(paths).map(([tone, d]) => svg(`path.lit.${tone}`, { d }));
}

function stayStrips(axis, time) {
  const y = LANES_BOTTOM + 4;
  const strips = stays.filter((stay) => stay.from_ts < time).map((stay) => {
    const x = axis.ofTime(stay.from_ts), width = axis.ofTime(Math.min(stay.to_ts ?? time, time)) - x;
    return width > 0 && [
      svg(stay.away ? "rect.stay.away" : "rect.stay", { x, y, width, height: PLACES }, svg("title", stay.city)),
      width > LETTER * stay.city.length + 10 && svg("text.place", { x: x + 6, y: y + 14 }, stay.city),
    ];
  });
  return [svg("text", { y: y + 14 }, "City"), strips];
}

function eventNear(axis, x, y) {
  const platform = LANES[Math.floor((y - LANES_TOP) / LANE)];
  let nearest, least = REACH;
  for (const event of events) {
    if (event.platform !== platform || !axis.shows(axis.ofEvent(event))) continue;
    const distance = Math.hypot(axis.ofEvent(event) - x, (midline(platform) - (RISE[event.signal] ?? 0) - y) / 3);
    if (distance < least) [nearest, least] = [event, distance];
  }
  return nearest;
}
