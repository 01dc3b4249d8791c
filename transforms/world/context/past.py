"""The part of each life that an earlier version told, as the generators need it to go on from there."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from personaworlds.schemas.tables.storylines import Source
from personaworlds.transforms.world.scripts import library


def generated_ref(seq: str) -> pl.Expr:
    """The `ref` of one of the past's generated events is its `seq`, which keeps the order of those at one instant."""
    return pl.col(seq).cast(pl.UInt64)


@dataclass(frozen=True)
class Past:
    """Users without rows here are new. `continuation/` makes this from a version's tables."""

    tables: Mapping[str, pl.DataFrame]
    """The earlier per-user tables, with `user` for `user_id` and their own `seq`, and the generated `items`.

    `events` has the `obs` of each observed event that the log still has, and every profile has a `life_end`.
    """
    spans: pl.DataFrame = field(default_factory=pl.DataFrame)
    """By `user`, the part of the life to generate now: from `start_ts` to `to_ts`, with an `event_budget`."""
    resumed: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The open stories that go on, as `plan_stories` gives them, with their `source`. They are generated again from
    their first step, so `tables` lacks their rows."""
    retold: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The messages that those stories had, with the `ts`, `platform` and `action` of their events."""

    def __getitem__(self, table: str) -> pl.DataFrame:
        return self.tables[table]

    def with_times(self, table: str) -> pl.DataFrame:
        """A table's rows with the `ts` of their events."""
        return self[table].join(self["events"].select("user", "seq", "ts"), on=["user", "seq"], maintain_order="left")

    def stories(self) -> pl.DataFrame:
        """`user`, `kind`, `source`, `claim_id` and the first `ts` of each story that is not resumed."""
        openings = self.with_times("storylines").filter(pl.col("cause_seq").is_null())
        return openings.select("user", "kind", "source", "claim_id", "ts")

    def all_stories(self) -> pl.DataFrame:
        """`user`, `source` and `claim_id` of each story, resumed or not."""
        return pl.concat(rows.select("user", "source", "claim_id") for rows in (self.stories(), self.resumed))

    def resumed_stories(self, side: bool) -> pl.DataFrame:
        """Either the confidences and errands, or the others."""
        return self.resumed.filter(pl.col("source").is_in([Source.CONFIDENCE, Source.ERRAND]) == side).drop("source")

    def used_plots(self) -> pl.DataFrame:
        """The rows of `scripts_used` that this library has, with their `plot`."""
        return self["scripts_used"].join(library.plots_by_key(), on="script_key", maintain_order="left")
