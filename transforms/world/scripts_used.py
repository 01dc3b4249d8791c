"""The record of each life's scripts and open stories, from which a later version goes on."""

import polars as pl

from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.storylines.steps import storyline_ids

KEY = ["user", "script_key"]


def scripts_used_table(context: WorldContext, steps: pl.DataFrame, *singles: pl.DataFrame) -> pl.DataFrame:
    keys = library.plots_by_key()["script_key"]
    stories = steps.select("user", "plot", "cast_ref", "day_zero", "nth", "is_open").unique("cast_ref")
    begun = stories.join(context.past.resumed, on="cast_ref", how="anti") if context.past else stories
    uses = pl.concat(
        rows.select("user", keys.gather(rows["plot"]), times=pl.lit(1, pl.Int64)) for rows in (begun, *singles)
    )
    stories = stories.filter("is_open")
    left_open = stories.select(
        "user",
        keys.gather(stories["plot"]),
        storyline_id=storyline_ids(stories),
        cast_key=pl.col("cast_ref").reinterpret(signed=True),
        day_zero="day_zero",
        nth="nth",
    )
    if context.past:
        earlier = context.past["scripts_used"]
        resting = context.past.spans.filter(pl.col("start_ts") == pl.col("to_ts"))
        uses = pl.concat([uses, earlier.select(uses.columns)])
        waiting = earlier.join(resting, "user", "semi").join(context.past["storylines"], "storyline_id", "semi")
        left_open = pl.concat([left_open, waiting.select(left_open.columns)], how="vertical_relaxed")
    left_open = left_open.sort("day_zero", "cast_key").unique(KEY, keep="last")
    return uses.group_by(KEY).agg(pl.sum("times")).join(left_open, on=KEY, how="left")
