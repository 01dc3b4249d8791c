"""What every export starts from: each event with its item, messages, contact and location."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from personaworlds.schemas.platforms import ACTION_LABELS
from personaworlds.transforms.as_of import join_latest
from personaworlds.transforms.event_text import timeline

ExportTables = Mapping[str, pl.DataFrame]
"""Some users' rows of each table, by name, with the items of their events and all topics."""
Record = dict[str, Any]


def enriched_events(tables: ExportTables) -> pl.DataFrame:
    """The `timeline`, with `label` (the action in words), the contact's `closeness` and the columns of the stay."""
    by_name = pl.col("action").str.replace_all("_", " ")
    items = tables["items"].select("item_id", "text", "tags", "content_type", "creator")
    closeness = tables["contacts"].select("user_id", "contact_id", "closeness")
    return (
        join_latest(timeline({**tables, "items": items}), tables["stays"], since="from_ts", by="user_id")
        .join(closeness, on=["user_id", "contact_id"], how="left", maintain_order="left")
        .with_columns(label=pl.col("action").replace_strict(ACTION_LABELS, default=by_name, return_dtype=pl.String))
    )
