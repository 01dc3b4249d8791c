// One user's world, and its state at a time. As in the release's macros, "as of T" means `ts < T`.

function rows(table) {
  const columns = Object.entries(DATA.tables[table]);
  return columns[0][1].map((_, n) => Object.fromEntries(columns.map(([name, values]) => [name, values[n]])));
}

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

// An event's `seq` is its place in this list.
const events = rows("events").map((event) => ({ ...event, observed: event.origin === "observed", turns: [] }));
const changes = rows("calendar").map((change) => ({ ...change, ts: events[change.seq].ts }));
for (const turn of rows("messages")) events[turn.seq].turns.push(turn);
for (const change of changes) events[change.seq].change = change;

const claims = new Map(rows("claims").map((claim) => [claim.claim_id, { ...claim, states: [], cited: [], links: [] }]));
for (const state of rows("claim_states")) claims.get(state.claim_id).states.push(state);
for (const { claim_id, seq, relation } of rows("evidence")) {
  claims.get(claim_id).cited.push({ relation, event: events[seq], ts: events[seq].ts });
}
for (const { claim_id, other_claim_id, relation } of rows("claim_links")) {
  claims.get(claim_id).links.push({ relation, other: claims.get(other_claim_id), forward: true });
  claims.get(other_claim_id).links.push({ relation, other: claims.get(claim_id), forward: false });
}

const START = events[0].ts, END = events.at(-1).ts + 1;
const IS_WHOLE = events.length === profile.n_observed + profile.n_generated;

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
