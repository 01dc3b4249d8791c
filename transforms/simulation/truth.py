"""The planted ground truth, as tables."""

import numpy as np
import polars as pl

from personaworlds.schemas.vocabulary import Dynamics, Polarity
from personaworlds.transforms.simulation.users import MOTIVE_SLOTS, MOTIVES, PlantedInterests, SimulatedUsers


def planted_tastes(tastes: PlantedInterests, user_ids: pl.Series, start: int, span: int) -> pl.DataFrame:
    """A row per interest. A reversal is two: the `reversed` one, then its opposite, which is `emerging`."""
    user, slot = np.nonzero(tastes.share)
    held = pl.DataFrame(
        {"user_id": user_ids.gather(user), "like": tastes.effect[user, slot] > 0}
        | {name: getattr(tastes, name)[user, slot] for name in ("topic", "dynamics", "share", "start", "end", "turn")}
    ).with_columns(reversal=pl.col("dynamics") == Dynamics.REVERSED)
    like = pl.col("like")
    before = held.with_columns(end=pl.min_horizontal("end", "turn"))
    after = held.filter("reversal").with_columns(~like, start="turn", dynamics=pl.lit(Dynamics.EMERGING.value))
    polarity = pl.when(like).then(pl.lit(Polarity.LIKE.value)).otherwise(pl.lit(Polarity.DISLIKE.value))
    times = (pl.col("start", "end") * span + start).cast(pl.Int64).name.suffix("_time")
    columns = ("user_id", "topic", polarity.alias("polarity"), "dynamics", "reversal", pl.col("share").round(4), times)
    return pl.concat([before, after]).select(columns).sort("user_id", "topic", "start_time")


def planted_habits(users: SimulatedUsers, user_ids: pl.Series) -> pl.DataFrame:
    rhythms = pl.DataFrame({"user_id": user_ids, "peak_hour": users.peak_hour.round(2), "utc_offset": users.utc_offset})
    having = {"daily_rhythm": ~np.isnan(users.peak_hour), "explorer": users.explorer, "loyalist": users.loyalist}
    return (
        pl.concat(rhythms.filter(has).with_columns(habit=pl.lit(habit)) for habit, has in having.items())
        .select("user_id", "habit", pl.when(pl.col("habit") == "daily_rhythm").then("peak_hour"), "utc_offset")
        .sort("user_id", "habit")
    )


def planted_motives(users: SimulatedUsers, user_ids: pl.Series) -> pl.DataFrame:
    """A row for each motive and topic that it applies to."""
    user = np.repeat(np.flatnonzero(users.motive >= 0), MOTIVE_SLOTS)
    topic = users.tastes.topic[user, np.arange(len(user)) % MOTIVE_SLOTS]
    return pl.select(user_id=user_ids.gather(user), motive=pl.Series(MOTIVES).gather(users.motive[user]), topic=topic)
