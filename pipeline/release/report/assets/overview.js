// The overview page.

const DYNAMICS = {
  reinforced: "held throughout",
  emerging: "began partway",
  diminishing: "died away",
  bursting: "came and went",
  varied: "rose and fell",
  reversed: "changed sides",
  unknown: "too little history to tell",
};

const OBSERVED = DATA.synthetic?.rows ?? DATA.counts.rows_kept;
const OBSERVED_NAME = DATA.synthetic ? "synthetic engagements" : "observed events";

function drawHeading({ source, counts, rows, version, created_at, synthetic }) {
  fill(byId("edition"), dotted("personaworlds", `version ${version}`, formatted(Date.parse(created_at) * 1000, DATE)));
  fill(byId("title"), `${counted(counts.users, synthetic ? "synthetic world" : "world")} from ${source.name ?? "an engagement log"}`);
  fill(byId("source"), dotted(source.credit, source.license ?? "No licence is recorded for the log.", source.url));
  fill(byId("notice"), synthetic?.notice);
  const totals = {
    [OBSERVED_NAME]: OBSERVED,
    "invented events": rows.events - OBSERVED,
    topics: rows.topics,
    claims: rows.claims,
    "citations of evidence": rows.evidence,
  };
  fill(byId("totals"), Object.entries(totals).map(([name, n]) => html("div", html("dt", name), html("dd", number(n)))));
}

function drawUsers({ users, sampled, counts }) {
  const how = sampled ? "chosen for the variety of their claims, so not typical" : "as named";
  const who = users.length < counts.users ? `${number(users.length)} of ${number(counts.users)}, ${how}.` : "Everyone.";
  fill(byId("users-note"), `${who} Names are invented. Open one to see why each claim was made.`);
  const heads = [["", "User"], [".number.optional", "Observed"], [".number.optional", "Over"], [".number", "Claims"]];
  const head = html("tr", heads.map(([classes, name]) => html(`th${classes}`, name)), html("th", "Strongest likes"));
  const body = users.map((user) => html("tr",
    html("td",
      html("a.invented-text.text", { href: `users/${user.user_id}.html` }, user.name),
      " ", html("code", user.user_id.slice(0, 8))),
    html("td.number.optional", number(user.n_observed)),
    html("td.number.optional", duration(user.last_ts - user.first_ts)),
    html("td.number", number(user.n_claims)),
    html("td.quiet.text", dotted(...user.likes))));
  fill(byId("users"), html("thead", head), html("tbody", body));
}

function drawCharts({ counts, rows, platforms, topics, dynamics, synthetic }) {
  const invented = rows.events - OBSERVED;
  fill(byId("funnel-note"), synthetic
    ? "No row of the log is published. Wherever this report says observed, it means the synthetic engagements."
    : "Each row that is kept becomes exactly one observed event.");
  fill(byId("funnel"), bars([
    { label: "Rows in the log", parts: { observed: counts.rows_in } },
    ...Object.entries(counts.dropped).map(([reason, n]) => (
      { label: `Dropped: ${spaced(reason)}`, parts: { contradicts: n }, figure: `−${number(n)}` })),
    { label: capital(OBSERVED_NAME), parts: { observed: OBSERVED } },
    { label: "Invented events", parts: { invented }, figure: `+${number(invented)}` },
    { label: "All events", parts: { observed: OBSERVED, invented }, figure: number(rows.events) },
  ]));
  const order = [...PLATFORMS.keys()];
  platforms.sort((a, b) => order.indexOf(a.platform) - order.indexOf(b.platform));
  fill(byId("platforms"), bars(platforms.map(({ platform, observed, generated }) => (
    { label: platformTitle(platform), parts: { observed, invented: generated } }))));
  fill(byId("topics"), bars(topics.map(({ label, sensitive, likes, dislikes }) => ({
    label: [label, " ", sensitive && html("span.chip", "sensitive")],
    parts: { supports: likes, contradicts: dislikes },
  }))));
  fill(byId("dynamics"), bars(dynamics.map(({ dynamics, n }) => (
    { label: capital(dynamics), note: DYNAMICS[dynamics], parts: { observed: n } }))));
}

function drawPrivacy({ privacy: { redactions = {}, uniqueness = {} }, public_key }) {
  const removed = Object.entries(redactions).map(([kind, n]) => (
    { label: capital(kind.toLowerCase()), parts: { observed: n } }));
  const singled = Object.entries(uniqueness).filter(([name]) => name.startsWith("given_")).map(([name, { share }]) => ({
    label: `Knowing ${name.split("_")[1]} of them`,
    parts: { contradicts: share },
    figure: share.toLocaleString("en", { style: "percent", maximumFractionDigits: 1 }),
  }));
  byId("privacy").append(
    public_key
      ? html("p.note.warning", "Ids are hashed with a published key: anyone with the log can match them to its own.")
      : html("p.note", "Ids are hashed with a secret key. That makes users pseudonymous, not anonymous."),
    html("h3", "Details removed from observed text"),
    html("div.bars", bars(removed)),
    html("h3", "Users who can be singled out"),
    html("p.note", "By someone who knows some items that they met, and on which days. ",
      `Tried on ${counted(uniqueness.users_probed ?? 0, "user")}.`),
    html("div.bars", bars(singled, 1)));
}

function drawChecks({ checks }) {
  const list = (some) => html("ul.checks", some.map(({ name, description, passed, detail }) => html(
    passed ? "li" : "li.missed",
    description.split("`").map((piece, n) => (n % 2 ? html("code", piece) : piece)),
    html("small.text", name, detail && `\n${detail}`))));
  const folded = (some, words, attributes = {}) =>
    html("details", attributes, html("summary", `${number(some.length)} ${words}`), list(some));
  const missed = checks.filter((check) => !check.passed), passed = checks.filter((check) => check.passed);
  byId("checks").append(
    html("p.note", `${passed.length} of ${checks.length} hold. `,
      "A failed check stops a release. An expectation concerns the whole cohort, and only warns."),
    list(missed),
    folded(passed.filter((check) => check.binding), "checks passed", missed.length ? {} : { open: "" }),
    folded(passed.filter((check) => !check.binding), "expectations met"));
}

const privacyParts = DATA.synthetic ? [drawAudit, drawFidelity] : [drawPrivacy];
for (const draw of [drawHeading, drawUsers, drawCharts, ...privacyParts, drawChecks]) draw(DATA);
