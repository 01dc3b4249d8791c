"""What a generator returns: events that have no `seq` yet, and the rows that refer to them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from personaworlds.transforms.engagements.shard import TIME

_KEY = (("user", pl.UInt32()), ("ref", pl.UInt64()))


def _texts(*names: str) -> list[tuple[str, pl.DataType]]:
    return [(name, pl.String()) for name in names]


EVENTS = pl.Schema([*_KEY, ("ts", TIME), *_texts("platform", "action", "item_id", "thread_id", "contact_id")])
MESSAGES = pl.Schema([*_KEY, ("turn", pl.Int64()), *_texts("speaker", "text", "writer")])
CITATIONS = pl.Schema([*_KEY, *_texts("claim_id", "relation")])
ITEMS = pl.Schema([*_texts("item_id", "text", "content_type", "creator"), ("tags", pl.List(pl.String))])


@dataclass(frozen=True)
class GeneratedEvents:
    """`ref` names an event within its user: 64 bits from `keyed_random`, or the `ref` of an observed event.

    Frames may have more columns than their schema, which are dropped, or fewer, which are null.
    """

    events: pl.DataFrame = field(default_factory=EVENTS.to_frame)
    messages: pl.DataFrame = field(default_factory=MESSAGES.to_frame)
    """`turn` only orders an event's messages; the timeline renumbers them after what the user really typed."""
    citations: pl.DataFrame = field(default_factory=CITATIONS.to_frame)
    items: pl.DataFrame = field(default_factory=ITEMS.to_frame)
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    """Further tables by name. The timeline turns `ref` into `seq`, and any `x_ref` into `x_seq`."""


def merge_generated(*parts: GeneratedEvents) -> GeneratedEvents:
    """Several generators' results as one, in the schemas above."""
    names = dict.fromkeys(name for part in parts for name in part.tables)
    return GeneratedEvents(
        events=_stack(EVENTS, (part.events for part in parts)),
        messages=_stack(MESSAGES, (part.messages for part in parts)),
        citations=_stack(CITATIONS, (part.citations for part in parts)),
        items=_stack(ITEMS, (part.items for part in parts)),
        tables={
            name: pl.concat((part.tables[name] for part in parts if name in part.tables), how="diagonal_relaxed")
            for name in names
        },
    )


def _stack(schema: pl.Schema, frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    fitted = (
        frame.select(pl.col(name).cast(dtype) for name, dtype in schema.items() if name in frame.columns)
        for frame in frames
    )
    return pl.concat([schema.to_frame(), *fitted], how="diagonal")
