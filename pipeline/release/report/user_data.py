"""The data of users' pages. Times are microseconds since 1970, which a script's numbers hold exactly."""

from collections.abc import Iterator
from typing import Any

import polars as pl
import pyarrow.dataset as ds

from personaworlds.reader.files import ReleaseFiles
from personaworlds.reader.release import Release, files_of

# A longer history is cut here, and its page says so: a browser would stall on millions of events.
MAX_EVENTS = 50_000
# Users read together. Finding their items opens many files, and their events must fit in memory.
BATCH_USERS = 25
LIKES_LISTED = 3
# Each table's order, and the other columns that the scripts read.
COLUMNS = {
    "users": (("user_id",), ("name", "split")),
    "profiles": (("user_id",), ("job", "home_city", "n_observed", "n_generated", "first_ts", "last_ts")),
    "companions": (("user_id",), ("name",)),
    "events": (("seq",), ("ts", "platform", "action", "signal", "origin", "item_id", "thread_id", "contact_id")),
    "messages": (("seq", "turn"), ("speaker", "text", "origin")),
    "calendar": (("seq",), ("entry_id", "op", "title", "starts_at", "ends_at", "city", "attendees")),
    "stays": (("from_ts",), ("to_ts", "city", "country", "timezone", "away")),
    "contacts": (("contact_id",), ("name",)),
    "claims": (
        ("statement", "claim_id"),
        ("kind", "polarity", "topic_ids", "dynamics", "horizon", "sensitive", "effect", "q_value", "withheld_from"),
    ),
    "claim_states": (("claim_id", "valid_from"), ("state",)),
    "claim_links": (("claim_id", "other_claim_id", "relation"), ()),
    "evidence": (("claim_id", "seq", "relation"), ()),
}
Tables = dict[str, pl.DataFrame]


def user_tables(release: Release, users: list[str]) -> Iterator[tuple[str, Tables]]:
    """Each user's rows, read from that user's shard."""
    for batch in files_of(release).batches(users, BATCH_USERS):
        tables = _read(files_of(release), batch)
        for user_id in batch:
            yield user_id, {name: rows.filter(user_id=user_id).drop("user_id") for name, rows in tables.items()}


def listing(world: Tables, topic_labels: dict[int, str]) -> dict[str, Any]:
    """The user's line in the overview."""
    likes = world["claims"].filter(kind="interest", polarity="like")
    likes = likes.sort("effect", "claim_id", descending=True, nulls_last=True).head(LIKES_LISTED)
    return {
        **world["users"].row(0, named=True),
        **world["profiles"].select("n_observed", "first_ts", "last_ts").row(0, named=True),
        "n_claims": len(world["claims"]),
        "likes": [topic_labels[topic] for topic in likes["topic_ids"].list.first()],
    }


def _read(files: ReleaseFiles, users: list[str]) -> Tables:
    """The tables of some users of one shard, with only the `COLUMNS` and each user's first `MAX_EVENTS` events."""
    tables = {}
    for name, (order, others) in COLUMNS.items():
        wanted = ds.field("user_id").isin(users)
        if "seq" in order:
            wanted &= ds.field("seq") < MAX_EVENTS
        columns = list(dict.fromkeys(("user_id", *order, *others)))
        rows = pl.DataFrame(files.read(name, [files.shard_of(users[0])], columns, wanted))
        tables[name] = rows.sort(order).with_columns(pl.selectors.datetime().dt.epoch("us"))
    items = pl.DataFrame(files.items_of(users[0], tables["events"]["item_id"]))
    items = items.select("item_id", "text", item_origin="origin")
    return tables | {"events": tables["events"].join(items, on="item_id", how="left").drop("item_id").sort("seq")}
