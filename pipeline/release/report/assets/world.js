// One user's world, and its state at a time. As in the release's macros, "as of T" means `ts < T`.

/** Binary search: the length of the prefix of a list that passes a test. */
function partitionPoint(list, test) {
  let low = 0, high = list.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(list[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

const before = (list, time) => list.slice(0, partitionPoint(list, ({ ts }) => ts < time));

const [user] = rows("users"), [profile] = rows("profiles"), [companion] = rows("companions");
const contacts = new Map(rows("contacts").map(({ contact_id, name }) => [contact_id, name]));
const stays = rows("stays");

// An event's `seq` is its place in this list. A direct message's `thread` is every message of its exchange.
const events = rows("events"), threads = new Map();
for (const event of events) {
  Object.assign(event, { observed: event.origin === "observed", turns: [], thread: null, change: null, words: null });
  if (event.thread_id === null || !event.action.endsWith("_message")) continue;
  if (!threads.has(event.thread_id)) threads.set(event.thread_id, []);
  (event.thread = threads.get(event.thread_id)).push(event);
}
const changes = rows("calendar").map((change) => ({ ...change, ts: events[change.seq].ts }));
for (const turn of rows("messages")) events[turn.seq].turns.push(turn);
for (const change of changes) events[change.seq].change = change;

// A claim, a question and a story are each a subject: something to choose, whose `cited` events then light up.
const citing = (seq, relation) => ({ relation, event: events[seq], ts: events[seq].ts });

const claims = new Map(rows("claims").map((claim) => (
  [claim.claim_id, { ...claim, is: "claim", id: claim.claim_id, states: [], cited: [], links: [] }])));
for (const state of rows("claim_states")) claims.get(state.claim_id).states.push(state);
for (const { claim_id, seq, relation } of rows("evidence")) claims.get(claim_id).cited.push(citing(seq, relation));
for (const { claim_id, other_claim_id, relation } of rows("claim_links")) {
  claims.get(claim_id).links.push({ relation, other: claims.get(other_claim_id), forward: true });
  claims.get(other_claim_id).links.push({ relation, other: claims.get(claim_id), forward: false });
}

const questions = new Map(rows("questions").map((asked) => [asked.task_id, { ...asked, is: "question", id: asked.task_id }]));
for (const key of rows("answers")) {
  const cited = key.evidence_seqs.toSorted((a, b) => a - b).map((seq) => citing(seq, null));
  Object.assign(questions.get(key.task_id), key, { cited });
}

const stories = new Map();
for (const { storyline_id: id, seq, role, cause_seq, ...about } of rows("storylines")) {
  if (!stories.has(id)) stories.set(id, { ...about, is: "story", id, cited: [], asks: [] });
  const { cited } = stories.get(id);
  cited.push({ ...citing(seq, role), step: cited.length + 1, cause: cited.find(({ event }) => event.seq === cause_seq) });
}
for (const ask of rows("story_questions")) stories.get(ask.storyline_id).asks.push(ask);

const SUBJECTS = { claim: claims, question: questions, story: stories };
const START = events[0].ts, END = Math.max(events.at(-1).ts + 1, ...[...questions.values()].map(({ asked_at }) => asked_at));
const IS_WHOLE = events.length === profile.n_observed + profile.n_generated;

/** The first time at which an event is past, and with it the rest of its thread. */
const justAfter = (event) => (event.thread?.at(-1) ?? event).ts + 1;
const citationOf = (subject, event) => subject?.cited.find((cited) => cited.event === event);
const stateAt = (claim, time) => claim.states.findLast((state) => state.valid_from <= time);
const stayAt = (time) => stays.findLast((stay) => stay.from_ts < time);

function calendarAt(time) {
  const entries = new Map(before(changes, time).map((change) => [change.entry_id, change]));
  return [...entries.values()].filter(({ op }) => op !== "removed").sort((a, b) => a.starts_at - b.starts_at);
}

function evidenceCounts(claim, time) {
  const counts = { supports: 0, contradicts: 0 };
  for (const { relation } of before(claim.cited, time)) counts[relation] = (counts[relation] ?? 0) + 1;
  return counts;
}
