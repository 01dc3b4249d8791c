// The overview page.

const OBSERVED = DATA.synthetic?.rows ?? DATA.counts.rows_kept;
const OBSERVED_NAME = DATA.synthetic ? "synthetic engagements" : "observed events";

function drawHeading({ source, counts, rows, version, created_at, synthetic }) {
  fill(byId("edition"), dotted(`version ${version}`, formatted(Date.parse(created_at) * 1000, DATE)));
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
  const how = sampled ? "chosen for their questions and the variety of their claims, so not typical" : "as named";
  const who = users.length < counts.users ? `A sample: ${number(users.length)} of ${number(counts.users)}, ${how}.` : "Everyone.";
  fill(byId("users-note"), `${who} Names are invented. Likes are those still held when the history ends.`);
  const figures = {
    Observed: (user) => number(user.n_observed),
    Over: (user) => duration(user.last_ts - user.first_ts),
    "Claims held": (user) => `${number(user.n_held)} of ${number(user.n_claims)}`,
    Questions: (user) => number(user.n_questions),
  };
  const head = html("tr", html("th", "User"), Object.keys(figures).map((name) => html("th.number", name)), html("th", "Strongest likes"));
  const body = users.map((user) => html("tr",
    html("td",
      html("a.name.invented-text", { href: `users/${user.user_id}.html` }, user.name),
      " ", html("code", user.user_id.slice(0, 8))),
    Object.entries(figures).map(([name, figure]) => html("td.number", { "data-name": name }, figure(user))),
    html("td.likes.text", { "data-name": "Likes" }, user.likes.length ? dotted(...user.likes) : html("span.quiet", "none"))));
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
  fill(byId("topics"), bars(topics.map(({ topic_id, label, sensitive, likes, dislikes }) => ({
    label: [html("a", { href: `topics.html#topic=${topic_id}` }, label), " ", sensitive && html("span.chip", "sensitive")],
    parts: { supports: likes, contradicts: dislikes },
    figure: dotted(html("span.state.supports", number(likes)), dislikes && html("span.state.contradicts", number(dislikes))),
  }))));
  fill(byId("all-topics"), `Search and browse all ${counted(rows.topics, "topic")}`);
  fill(byId("dynamics"), bars(dynamics.map(({ dynamics, n }) => (
    { label: capital(dynamics), note: DATA.terms.dynamics[dynamics], parts: { observed: n } }))));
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

function drawChecks({ checks, data_docs }) {
  const list = (some) => html("ul.checks", some.map(({ name, description, passed, detail }) => html(
    passed ? "li" : "li.missed",
    withCode(description),
    html("small.text", name, detail && `\n${detail}`))));
  const folded = (some, words, attributes = {}) =>
    html("details", attributes, html("summary", `${number(some.length)} ${words}`), list(some));
  const missed = checks.filter((check) => !check.passed), passed = checks.filter((check) => check.passed);
  byId("checks").append(
    html("p.note", `${passed.length} of ${checks.length} hold. `,
      "A failed check stops a release. An expectation concerns the whole cohort, and only warns."),
    html("p.links", data_docs && html("a", { href: data_docs }, "Great Expectations' Data Docs, with observed values")),
    list(missed),
    folded(passed.filter((check) => check.binding), "checks passed", missed.length ? {} : { open: "" }),
    folded(passed.filter((check) => !check.binding), "expectations met"));
}

const privacyParts = DATA.synthetic ? [drawAudit, drawFidelity] : [drawPrivacy];
for (const draw of [drawHeading, drawFitness, drawUsers, drawCharts, drawTaskTypes, ...privacyParts, drawChecks]) draw(DATA);
