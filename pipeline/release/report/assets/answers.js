// What each run of `eval` answered.

const ANSWER_OPENING = 120;
const runs = DATA.runs.map((run) => ({ ...run, answers: new Map(run.answers.map((answer) => [answer.task_id, answer])) }));

const marksOf = ({ status, score, recall }) => ({ scored: score, retrieved: recall }[status] ?? 0);
const isMissed = (answer) => answer !== undefined && marksOf(answer) < 1;

/** For the list of questions. */
function runMark(run, { id }) {
  const answer = run.answers.get(id);
  if (!answer) return null;
  const marks = marksOf(answer), sign = marks === 1 ? "✓" : marks === 0 ? "✕" : decimal(marks);
  return html(`span.mark.${toneOf(answer)}`, `${run.name} ${sign}`);
}

const toneOf = (answer) => (marksOf(answer) === 1 ? "supports" : marksOf(answer) === 0 ? "contradicts" : "challenged");

function answerLine(run, question) {
  const answer = run.answers.get(question.id);
  const name = html("b.text", run.name, run.agent !== run.name && html("span.quiet", ` (${run.agent})`));
  if (!answer) return html("li", name, html("span.quiet", " was not asked this."));
  const { choice, ranking, text, calls, cites, n_cites, error, kept, status } = answer;
  const chose = choice !== null && `${lettered(choice)}: ${question.options[choice] ?? "there is no such option"}`;
  return html("li", name, " ", html(`span.relation.${toneOf(answer)}`, outcome(answer)),
    !kept && status !== "unanswered" && html("p.note", "The run's folder no longer holds this answer."),
    facts(
      ["Error", error],
      ["Chose", chose],
      ["Ranked", ranking.map(lettered).join(", ")],
      [run.form === "free" ? "Said, shown no options" : "Said", text && folded(text, run)],
      ["Called", calls && html("code", calls)],
      ["Cited", cites.length && html("span.links", cites.map((seq) => citeButton(seq, question, run)),
        n_cites > cites.length && html("span.quiet", `and ${number(n_cites - cites.length)} more`))]));
}

/** A long answer would push the other agents' and the evidence out of sight. */
function folded(text, run) {
  const id = `said-${runs.indexOf(run)}`;
  if (text.length <= 2 * ANSWER_OPENING) return text;
  return html("details", { id }, html("summary", { id: `${id}-summary` }, `${text.slice(0, ANSWER_OPENING)}…`), text);
}

function outcome({ status, score, recall, leaked }) {
  const words = {
    scored: () => `scored ${decimal(score)}`,
    retrieved: () => (recall === null ? "only cited events" : `found ${percent(recall)} of the evidence`),
    error: () => "failed",
    unanswered: () => "gave no answer",
  };
  return (words[status]?.() ?? status) + (leaked ? ", and used what it must not" : "");
}

function citeButton(seq, { asked_at, evidence_seqs }, run) {
  if (!(events[seq]?.ts < asked_at)) return html("span.quiet", `#${seq} (no earlier event)`);
  return eventButton(events[seq], `#${seq}${evidence_seqs.includes(seq) ? "\u00a0✓" : ""}`, `cite-${runs.indexOf(run)}`);
}
