// A lane for each platform, and under them the questions and where the user was. Marks of one kind share a path,
// which keeps it quick.

// About how wide, in pixels, a letter of a city's name is.
const LETTER = 6.5;
// Beyond this many, marks that coincide are drawn once.
const MANY_MARKS = 500;
// More than the half-pixel heights in a column, so that a column and a height make one number.
const SPOTS = 4096;

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const cross = (x, y, r) => `M${x - r} ${y - r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`;
const diamond = (x, y, r) => `M${x - r} ${y}l${r} ${-r}l${r} ${r}l${-r} ${r}z`;

function drawLanes(axis, snapshot) {
  const { time, subject, cursor, lit, picked } = snapshot;
  const past = before(events, time), height = PLACES_TOP + PLACES;
  byId("lanes").setAttribute("height", height);
  fill(byId("lanes"),
    gridLines(axis, LANES_TOP - 4, LANES_BOTTOM),
    axis.ticks.map(({ x, label }) => svg("text", { x, y: 12, "text-anchor": "middle" }, label)),
    LANES.map((platform) => [
      svg("path.rule", { d: `M${axis.left} ${midline(platform)}H${axis.right}` }),
      svg("text.name", { y: midline(platform) + 4 }, platformTitle(platform)),
    ]),
    svg("g.future", eventPaths(axis, events.slice(past.length))),
    svg(subject ? "g.muted" : "g", eventPaths(axis, past)),
    stayStrips(axis, time),
    svg("path.cursor", { d: `M${cursor} ${LANES_TOP - 6}V${height}` }),
    questions.size && questionRow(axis, snapshot),
    subject && (subject.is === "story" ? storyPath(lit) : litPaths(lit)),
    picked && halo(axis, lit.find(({ event }) => event === picked) ?? markOf(axis, picked)));
  for (const key of byId("legend").children) key.hidden = !key.dataset.with.includes(subject?.is ?? "none");
  byId("question-key").hidden = !questions.size;
}

function eventPaths(axis, some) {
  const ticks = [], rings = [], drawn = new Set();
  for (const event of some) {
    const x = axis.ofEvent(event);
    if (!axis.shows(x)) continue;
    const column = Math.floor(x), spot = column * SPOTS + heightOf(event) * 2;
    if (drawn.has(spot)) continue;
    drawn.add(spot);
    if (event.observed) ticks.push(`M${column + 0.5} ${midline(event.platform)}v${-RISE[event.signal]}`);
    else rings.push(circle(Math.round(x), midline(event.platform), 2.5));
  }
  return [svg("path.observed", { d: ticks.join("") }), svg("path.invented", { d: rings.join("") })];
}

function litPaths(lit) {
  const paths = { mentions: [], contradicts: [], supports: [] };
  for (const { x, y, event, relation } of lit) {
    if (!event.observed) paths.mentions.push(circle(x, y, 4.5));
    else if (relation === "contradicts") paths.contradicts.push(cross(x, y, 3));
    else paths.supports.push(circle(x, y, 3.5));
  }
  const kept = (shapes) => (shapes.length > MANY_MARKS ? [...new Set(shapes)] : shapes);
  return Object.entries(paths).map(([tone, shapes]) => svg(`path.lit.${tone}`, { d: kept(shapes).join("") }));
}

/** Numbered steps, each joined to the step that caused it. */
function storyPath(lit) {
  const joins = lit.map(({ x, y, cause }) => {
    const from = lit.find(({ step }) => step === cause?.step);
    if (!from) return "";
    const middle = (from.x + x) / 2, lift = from.y === y ? LANE / 2 : 0;
    return `M${from.x} ${from.y}C${middle} ${from.y - lift} ${middle} ${y - lift} ${x} ${y}`;
  });
  return [svg("path.joins", { d: joins.join("") }), lit.map(({ x, y, step }) => svg("g.step",
    svg("circle", { cx: x, cy: y, r: STEP_RADIUS }), svg("text", { x, y: y + 3.5, "text-anchor": "middle" }, `${step}`)))];
}

function questionRow(axis, { subject, time }) {
  const marks = questionMarks(axis);
  const path = (test, r) => marks.filter(({ question }) => test(question)).map(({ x, y }) => diamond(x, y, r)).join("");
  return [
    svg("text", { y: QUESTIONS_LINE + 4 }, "Questions"),
    svg("path.asked.future", { d: path(({ asked_at }) => asked_at > time, 4) }),
    svg("path.asked", { d: path(({ asked_at }) => asked_at <= time, 4) }),
    svg("path.asked.chosen", { d: path((question) => question === subject, 7) }),
  ];
}

const halo = (axis, { x, y }) => axis.shows(x) && svg("circle.halo", { cx: x, cy: y, r: STEP_RADIUS + 3 });

function stayStrips(axis, time) {
  const y = PLACES_TOP;
  const strips = stays.filter((stay) => stay.from_ts < time).map((stay) => {
    const x = axis.ofTime(stay.from_ts), width = axis.ofTime(Math.min(stay.to_ts ?? time, time)) - x;
    return width > 0 && [
      svg(stay.away ? "rect.stay.away" : "rect.stay", { x, y, width, height: PLACES }, svg("title", stay.city)),
      width > LETTER * stay.city.length + 10 && svg("text.place", { x: x + 6, y: y + 14 }, stay.city),
    ];
  });
  return [svg("text", { y: y + 14 }, "City"), strips];
}
