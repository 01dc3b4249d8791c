"""The data of users' pages."""

from collections.abc import Iterator
from typing import Any

import polars as pl
import pyarrow.compute as pc

from personaworlds.pipeline.release.report.reading import HELD, read_columns
from personaworlds.reader.files import ReleaseFiles
from personaworlds.reader.release import Release, files_of

# A longer history is cut here, and its page says so: a browser would stall on millions of events.
MAX_EVENTS = 100_000
# Users read together. Finding their items opens many files, and their events must fit in memory.
BATCH_USERS = 25
LIKES_LISTED = 3
# Each table's order, and the other columns that the scripts read.
COLUMNS = {
    "users": (("user_id",), ("name", "split")),
    "profiles": (("user_id",), ("job", "home_city", "n_observed", "n_generated", "first_ts", "last_ts")),
    "companions": (("user_id",), ("name",)),
    "events": (("seq",), ("ts", "platform", "action", "signal", "origin", "item_id", "thread_id", "contact_id", "app")),
    "messages": (("seq", "turn"), ("speaker", "text", "origin")),
    "calendar": (("seq",), ("entry_id", "op", "title", "starts_at", "ends_at", "city", "attendees")),
    "stays": (("from_ts",), ("to_ts", "city", "country", "timezone", "away")),
    "contacts": (("contact_id",), ("name",)),
    "claims": (
        ("statement", "claim_id"),
        (
            *("kind", "trait", "polarity", "topic_ids", "dynamics", "horizon", "sensitive", "basis", "effect"),
            *("q_value", "withheld_from", "flagged"),
        ),
    ),
    "claim_states": (("claim_id", "valid_from"), ("state",)),
    "claim_links": (("claim_id", "other_claim_id", "relation"), ()),
    "evidence": (("claim_id", "seq", "relation"), ()),
    "storylines": (("seq",), ("storyline_id", "role", "cause_seq", "kind", "source", "claim_id")),
    "story_questions": (("seq", "question_id"), ("storyline_id", "text", "answer")),
    "questions": (("asked_at", "task_id"), ("family", "type", "shape", "prompt", "options")),
    "answers": (
        ("task_id",),
        (
            *("best", "gains", "chance", "pair_id", "claim_ids", "evidence_seqs", "must_say", "accepted", "rivals"),
            *("must_not_use", "expected_calls", "reference", "rubric"),
        ),
    ),
}
Tables = dict[str, pl.DataFrame]


def user_tables(release: Release, users: list[str]) -> Iterator[tuple[str, Tables]]:
    """Each user's rows, read from that user's shard."""
    for batch in files_of(release).batches(users, BATCH_USERS):
        tables = _read(files_of(release), batch)
        for user_id in batch:
            world = {name: rows.filter(user_id=user_id).drop("user_id") for name, rows in tables.items()}
            yield user_id, _without_later_questions(world)


def listing(world: Tables, topic_labels: dict[int, str]) -> dict[str, Any]:
    """The user's line in the overview, with the claims as they stand at the end of the history."""
    final_states = world["claim_states"].unique("claim_id", keep="last")
    held = world["claims"].join(final_states, on="claim_id").filter(pl.col("state").is_in(HELD))
    likes = held.filter(kind="interest", polarity="like")
    likes = likes.sort(pl.col("state") == "active", "effect", "claim_id", descending=True, nulls_last=True)
    likes = likes.head(LIKES_LISTED).select("state", pl.col("topic_ids").list.first())
    return {
        **world["users"].row(0, named=True),
        **world["profiles"].select("n_observed", pl.col("first_ts", "last_ts").dt.epoch("us")).row(0, named=True),
        "n_claims": len(world["claims"]),
        "n_held": len(held),
        "n_questions": len(world["questions"]),
        "likes": [topic_labels[topic] + ("" if state == "active" else f" ({state})") for state, topic in likes.rows()],
        "examples": dict(world["questions"].select("type", "task_id").rows()),
    }


def _read(files: ReleaseFiles, users: list[str]) -> Tables:
    """The tables of some users of one shard, with only the `COLUMNS` and each user's first `MAX_EVENTS` events."""
    tables = {}
    for name, (order, others) in COLUMNS.items():
        wanted = pc.field("user_id").isin(users)
        if "seq" in order:
            wanted &= pc.field("seq") < MAX_EVENTS
        columns = list(dict.fromkeys(("user_id", *order, *others)))
        tables[name] = read_columns(files, name, columns, [files.shard_of(users[0])], wanted).sort(order)
    items = pl.DataFrame(files.items_of(users[0], tables["events"]["item_id"]))
    items = items.select("item_id", "text", item_origin="origin")
    return tables | {"events": tables["events"].join(items, on="item_id", how="left").drop("item_id").sort("seq")}


def _without_later_questions(world: Tables) -> Tables:
    """A history that was cut keeps only the questions whose evidence it holds."""
    if len(world["events"]) == world["profiles"].select(pl.col("n_observed") + pl.col("n_generated")).item():
        return world
    questions = world["questions"].filter(pl.col("asked_at") <= world["events"]["ts"][-1])
    answers = world["answers"].join(questions, on="task_id", how="semi", maintain_order="left")
    return world | {"questions": questions, "answers": answers}
