"""All that an agent may see of a user, as plain dicts. Only `world/` is read, and through the as-of macros."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any

import polars as pl
import pyarrow.dataset as ds

from personaworlds.reader.release import Release, files_of
from personaworlds.reader.sql import connect, macros

Row = dict[str, Any]

# One read of a shard serves this many users, whose rows are held in memory together.
USERS_PER_READ = 50
VIEWS = ("events", "messages", "items", "stays", "contacts")


@dataclass(frozen=True)
class History:
    timeline: pl.DataFrame
    """A row per event, with its item, its words and its calendar change."""
    stays: list[Row]
    contacts: list[Row]

    def events(self) -> Iterator[Row]:
        return self.timeline.iter_rows(named=True)

    def situation(self, time: datetime) -> Row:
        """What is known at a time and is no event: where the user has been, and whom they know."""
        return {
            "stays": [
                stay | {"to_ts": stay["to_ts"] if stay["to_ts"] and stay["to_ts"] < time else None}
                for stay in self.stays
                if stay["from_ts"] < time
            ],
            "contacts": [dict(contact) for contact in self.contacts if contact["known_from"] < time],
        }


def histories(release: Release, user_ids: Sequence[str], as_of: datetime) -> Iterator[tuple[str, History]]:
    """Each user's history, a shard at a time."""
    for part, group in groupby(
        sorted(sorted(user_ids), key=files_of(release).shard_of), key=files_of(release).shard_of
    ):
        neighbours = list(group)
        for start in range(0, len(neighbours), USERS_PER_READ):
            batch = neighbours[start : start + USERS_PER_READ]
            views = _views(release, part, batch, as_of)
            frames = _timeline(views), views["stays"].sort("from_ts"), views["contacts"].sort("contact_id")
            for user_id in batch:
                timeline, stays, contacts = (frame.filter(user_id=user_id).drop("user_id") for frame in frames)
                yield user_id, History(timeline, stays.to_dicts(), contacts.to_dicts())


def _views(release: Release, part: int, user_ids: list[str], as_of: datetime) -> dict[str, pl.DataFrame]:
    tables = {
        name: files_of(release).dataset(name, [part]).to_table(filter=ds.field("user_id").isin(user_ids))
        for name in ("events", "messages", "stays", "contacts", "calendar")
    }
    tables["items"] = files_of(release).items_of(user_ids[0], pl.Series(tables["events"]["item_id"]))
    with connect() as database:
        for name in VIEWS:
            database.register(name, tables[name])
            database.execute(macros(release.tables)[name])
        views = {name: database.sql(f"FROM {name}_as_of('{as_of.isoformat()}')").pl() for name in VIEWS}
    # A change to the calendar is seen with its event, even if a later one undoes it.
    return views | {"calendar": pl.DataFrame(tables["calendar"])}


def _timeline(views: dict[str, pl.DataFrame]) -> pl.DataFrame:
    event = ["user_id", "seq"]
    turns = views["messages"].group_by(event).agg(messages=pl.struct("speaker", "text").sort_by("turn"))
    changes = views["calendar"].select(*event, calendar=pl.struct(pl.exclude(event)))
    names = views["contacts"].select("user_id", "contact_id", contact="name")
    return (
        views["events"]
        .join(views["items"], on=["user_id", "item_id"], how="left")
        .join(names, on=["user_id", "contact_id"], how="left")
        .join(turns, on=event, how="left")
        .join(changes, on=event, how="left")
        .with_columns(pl.col("text").fill_null(""), pl.col("tags", "messages").fill_null([]))
        .sort(event)
    )


def described(event: Row) -> str:
    """An event on one line, for a model or an index."""
    head = f"#{event['seq']} {event['ts']:%Y-%m-%d %H:%M} {event['platform']} {event['action']}"
    parts = [head + "".join(f" ({event[field]})" for field in ("signal", "contact") if event[field])]
    said = [turn["text"] for turn in event["messages"]]
    if event["text"] and event["text"] not in said:
        parts.append(event["text"])
    if entry := event["calendar"]:
        parts.append(described_entry(entry))
    for turn in event["messages"]:
        speaker = event["contact"] if turn["speaker"] == event["contact_id"] else turn["speaker"]
        parts.append(f"{speaker}: {turn['text']}")
    return " ".join(" | ".join(parts).split())


def described_entry(entry: Row) -> str:
    span = f"{entry['starts_at']:%Y-%m-%d %H:%M} to {entry['ends_at']:%Y-%m-%d %H:%M}"
    return f"{entry['title']}, {span} UTC, {entry['city']}"
