"""A few standard rows as a release would hold them, for a person to check before a build."""

import numpy as np
import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.transforms.privacy.item_text import redact_items, restricted_terms, scrub_item_text
from personaworlds.transforms.privacy.user_text import scrub_user_text


def preview(rows: pl.DataFrame, catalogue: pl.DataFrame | None, settings: Settings, n_rows: int) -> pl.DataFrame:
    """Rows spread evenly over the log, with numbers in place of ids, and with their texts scrubbed.

    A name stays only if enough users saw that very item. A build counts over all items, and so may keep more names.
    """
    privacy = settings.privacy
    shown = rows[np.unique(np.linspace(0, len(rows) - 1, n_rows).round().astype(np.int64))]
    shown = shown.with_row_index("place")
    seen = rows.join(shown, on="object_id", how="semi")
    texts = pl.concat(each.select("object_id", "object_text") for each in (catalogue, seen) if each is not None)
    items = seen.group_by("object_id").agg(n_users=pl.col("user_id").n_unique())
    items = items.join(texts.drop_nulls().unique("object_id", keep="first"), on="object_id")
    items = items.select("n_users", item_id="object_id", text=scrub_item_text(items["object_text"], privacy))
    restricted = restricted_terms(items, privacy)
    common = restricted.join(items.filter(pl.col("n_users") >= privacy.crowd), on="item_id")["term"]
    items = redact_items(items, common, privacy, restricted)

    def numbered(prefix: str, column: str) -> pl.Expr:
        return prefix + pl.col("place").min().over(column).rank("dense").cast(pl.String)

    return shown.join(items, left_on="object_id", right_on="item_id", how="left", maintain_order="left").select(
        user=numbered("user ", "user_id"),
        item=numbered("item ", "object_id"),
        time="ts",
        signal="signal",
        platform="platform",
        object_text="text",
        user_text=scrub_user_text(shown["user_text"], privacy),
    )
