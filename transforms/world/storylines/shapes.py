"""What the planner must know of each story: how long it runs, which days it books, and on which it can start."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from personaworlds.schemas.tables.storylines import Source
from personaworlds.transforms.arrays import BoolArray, IntArray
from personaworlds.transforms.world.context.clock import is_weekend
from personaworlds.transforms.world.scripts import library

# A hard time goes on colouring this many days after its last step.
AFTERMATH_DAYS = 2


@dataclass(frozen=True)
class Shapes:
    plots: pl.DataFrame
    """The library's row of each plot, with `plot` and these, in days from its start: `last_day`, the last that it
    takes up; `must_reach`, the last that must lie within the life; `alone_from` and `alone_to`, between which no other
    story may run, or nulls. `booked` has a bit for each day with a calendar entry."""
    wait: IntArray
    """By day number modulo 7 and plot, the days until it can start."""
    suits: BoolArray
    """By category and plot, whether a like of that category can start it. The last row stands for no category."""
    shows: IntArray
    """The category that a plot takes the user to enjoy although no like starts it, or -1."""


@cache
def story_shapes(is_test: bool, item_kind: str) -> Shapes:
    known, source, day = library.load(), pl.col("source"), pl.col("day")
    entry_end = pl.col("entry_day") + pl.col("nights")
    extents = known.steps.group_by("plot").agg(
        last_step=day.max(),
        last_day=pl.max_horizontal(day.max(), entry_end.max()),
        leaves=pl.col("entry_day").filter(pl.col("nights") > 0).first(),
        returns=entry_end.filter(pl.col("nights") > 0).first(),
        booked=pl.lit(2, pl.Int64).pow(pl.col("entry_day").drop_nulls().unique()).sum(),
        on=pl.coalesce("entry_day", "day").filter(pl.col("days").is_not_null()),
        weekend=pl.col("days").drop_nulls() == "weekend",
    )
    is_episode = source == Source.EPISODE
    plots = (
        known.plots.with_columns(plot=pl.int_range(pl.len()))
        .filter(~source.is_in([Source.CONFIDENCE, Source.ERRAND]), is_test=is_test)
        .filter((pl.col("items").list.len() == 0) | pl.col("items").list.contains(item_kind))
        .join(extents, on="plot", maintain_order="left")
        .with_columns(
            alone_from=pl.when(is_episode).then(0).otherwise("leaves"),
            alone_to=pl.when(is_episode).then(pl.col("last_step") + AFTERMATH_DAYS).otherwise("returns"),
            must_reach=pl.when(is_episode).then("last_step").otherwise(pl.col("returns").fill_null(1)),
        )
    )
    wait = np.array([_waits(on, weekend) for on, weekend in plots.select("on", "weekend").rows()]).reshape(-1, 7).T
    listed = plots["categories"].to_list()
    suits = np.array([[not own or name in own for own in listed] for name in (*library.CATEGORIES, None)])
    shown = pl.when(~source.str.ends_with("like")).then(library.category_numbers(pl.col("categories").list.first()))
    return Shapes(plots, wait, suits, plots.select(shown.fill_null(-1)).to_series().to_numpy())


def _waits(days: list[int], on_weekend: list[bool]) -> list[int]:
    fits = [
        all(is_weekend(start + day) == wanted for day, wanted in zip(days, on_weekend, strict=True))
        for start in range(7)
    ]
    return [next(wait for wait in range(7) if fits[(today + wait) % 7]) for today in range(7)]
