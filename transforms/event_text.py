"""Puts an event into words. Agents' prompts, the JSONL export and `show` each lay out this same content."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

EVENT_KEY = ("user_id", "seq")
MINUTE = "%Y-%m-%d %H:%M"
ENTRY_LAYOUT = "{title}, {start} to {end} UTC, {city}"


class Turn(NamedTuple):
    speaker: str
    """`user`, `assistant` or a contact's name."""
    text: str


class EventContent(NamedTuple):
    item_text: str | None
    """None if a turn has the same text: a user's own post is both an item and a message, and is given once."""
    calendar_change: str | None
    turns: list[Turn]


def timeline(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """`events` in order, each with its item's columns, its `contact`'s name, its `messages` and its `calendar` change.

    `tables` has `events`, `items`, `contacts`, `messages` and `calendar`.
    """
    items = tables["items"]
    names = tables["contacts"].select("user_id", "contact_id", contact="name")
    turns = tables["messages"].group_by(EVENT_KEY).agg(messages=pl.struct("speaker", "text").sort_by("turn"))
    changes = tables["calendar"].select(*EVENT_KEY, calendar=pl.struct(pl.exclude(EVENT_KEY)))
    # The as-of view of `items` has a row per user and item, and the table a row per item.
    item_key = [column for column in ("user_id", "item_id") if column in items.columns]
    return (
        tables["events"]
        .join(items, on=item_key, how="left")
        .join(names, on=["user_id", "contact_id"], how="left")
        .join(turns, on=EVENT_KEY, how="left")
        .join(changes, on=EVENT_KEY, how="left")
        .with_columns(pl.col("messages").fill_null([]))
        .sort(EVENT_KEY)
    )


def event_content(event: Mapping[str, Any], entry_layout: str = ENTRY_LAYOUT) -> EventContent:
    """The content of a row of `timeline`."""
    turns = [
        Turn(event["contact"] if message["speaker"] == event["contact_id"] else message["speaker"], message["text"])
        for message in event["messages"]
    ]
    return EventContent(
        item_text=None if any(turn.text == event["text"] for turn in turns) else event["text"],
        calendar_change=entry_text(event["calendar"], entry_layout) if event["calendar"] else None,
        turns=turns,
    )


def entry_text(entry: Mapping[str, Any], layout: str = ENTRY_LAYOUT) -> str:
    """A calendar entry, with its times in UTC."""
    start, end = (entry[column].strftime(MINUTE) for column in ("starts_at", "ends_at"))
    return layout.format(title=entry["title"], start=start, end=end, city=entry["city"])
