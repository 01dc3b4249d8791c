"""How popular an item or a term is with other users, up to a time."""

from datetime import datetime

import numpy as np
import polars as pl
import pyarrow.dataset as ds

from personaworlds.harness.terms import terms_of_each
from personaworlds.reader.release import Release, files_of
from personaworlds.schemas.platforms import CHAT_PLATFORMS
from personaworlds.schemas.vocabulary import POSITIVE

# The first shards are a stable sample of users (see `transforms.sampling`) that fits in memory.
SAMPLED_SHARDS = 2


class Popularity:
    def __init__(self, release: Release) -> None:
        files, parts = files_of(release), range(min(SAMPLED_SHARDS, release.manifest["shards"]))
        is_shown = ds.field("signal").isin(list(POSITIVE)) & ~ds.field("platform").isin(CHAT_PLATFORMS)
        liked = pl.DataFrame(files.dataset("events", parts).to_table(["user_id", "ts", "item_id"], is_shown))
        is_liked = ds.field("item_id").isin(liked["item_id"].unique().to_list())
        items = pl.DataFrame(files.dataset("items").to_table(["item_id", "text"], is_liked))
        words = pl.Series(terms_of_each(items["text"].to_list()), dtype=pl.List(pl.String))
        keys = items.select("item_id", key=pl.concat_list("item_id", words)).explode("key")
        self._users = {user_id: number for number, user_id in enumerate(liked["user_id"].unique().sort())}
        rows = liked.with_columns(user=pl.col("user_id").rank("dense") - 1).join(keys, on="item_id").sort("key", "ts")
        self._times, self._likers = rows["ts"].dt.epoch("us").to_numpy(), rows["user"].to_numpy()
        spans = rows.with_row_index().group_by("key").agg(start=pl.min("index"), end=pl.max("index") + 1)
        self._spans = {key: (start, end) for key, start, end in spans.iter_rows()}

    def likes(self, key: str, before: datetime, except_user: str) -> int:
        """Positive signals on an item, or on items with a term. The user's own are left out, as they are history."""
        start, end = self._spans.get(key, (0, 0))
        earlier = int(np.searchsorted(self._times[start:end], round(before.timestamp() * 1e6)))
        return int((self._likers[start : start + earlier] != self._users.get(except_user, -1)).sum())
