// The overview's card of questions: how many there are of each type, and how each run of `eval` did.

function drawTaskTypes({ task_types, users, runs, rows }) {
  const asked = task_types.filter(({ n }) => n), lacking = task_types.filter(({ n }) => !n);
  const score = (value) => html("td.number", value == null ? "–" : decimal(value));
  const example = (type) => {
    const user = users.find(({ examples }) => type in examples);
    return user ? html("a", { href: `users/${user.user_id}.html#question=${user.examples[type]}` }, capital(type)) : capital(type);
  };
  const table = html("table",
    html("thead", html("tr", html("th", "Type"), html("th.number", "Questions"), runs.map(({ name }) => html("th.number.run", name)))),
    html("tbody", asked.map(({ type, n }) => html("tr",
      html("td", example(type)), html("td.number", number(n)), runs.map(({ by_type }) => score(by_type[type]))))),
    runs.length && html("tfoot",
      html("tr", html("td", "Overall"), html("td.number", number(rows.questions)), runs.map(({ overall }) => score(overall))),
      html("tr", html("td", "Questions in the run"), html("td"), runs.map(({ tasks }) => html("td.number", number(tasks))))));
  const columns = html("ul.types", asked.map(({ type, n }) => html("li", example(type), html("span.number", number(n)))));
  byId("tasks").append(html("div",
    html("p.note", asked.length
      ? "What an agent under test is asked. A link opens one of that type, with its key and its evidence. "
      : "This release has none.",
      asked.length && (runs.length
        ? "Each run's mean is over its own questions: 0 is guessing, and 1 is perfect. A run that only retrieves has none."
        : ["To see agents' answers too, pass runs of eval to ", html("code", "report --runs"), "."])),
    asked.length && (runs.length ? html("div.scrolls", { tabindex: 0, role: "group", "aria-label": "Scores by type" }, table) : columns),
    lacking.length && html("details", html("summary", `${counted(lacking.length, "type")} with no questions`),
      facts(...lacking.map(({ type, reason }) => [capital(type), reason ?? "No reason is recorded."])))));
}
