"""What was planted, as frames."""

import numpy as np
import polars as pl

from personaworlds.schemas.vocabulary import Dynamics, Polarity
from personaworlds.transforms.simulation.people import MOTIVE_SLOTS, MOTIVES, People, Tastes


def planted_tastes(tastes: Tastes, user_ids: pl.Series, start: int, span: int) -> pl.DataFrame:
    """A row per stance. A reversal is two: the `reversed` one, then its opposite, which is `emerging`."""
    user, slot = np.nonzero(tastes.share)
    held = pl.DataFrame(
        {"user_id": user_ids.gather(user), "like": tastes.effect[user, slot] > 0}
        | {name: getattr(tastes, name)[user, slot] for name in ("topic", "dynamics", "share", "start", "end", "turn")}
    ).with_columns(reversal=pl.col("dynamics") == Dynamics.REVERSED)
    before = held.with_columns(end=pl.min_horizontal("end", "turn"))
    after = held.filter("reversal").with_columns(
        ~pl.col("like"), start="turn", dynamics=pl.lit(Dynamics.EMERGING.value)
    )
    return (
        pl.concat([before, after])
        .select(
            "user_id",
            "topic",
            pl.when("like")
            .then(pl.lit(Polarity.LIKE.value))
            .otherwise(pl.lit(Polarity.DISLIKE.value))
            .alias("polarity"),
            "dynamics",
            "reversal",
            pl.col("share").round(4),
            (pl.col("start", "end") * span + start).cast(pl.Int64).name.suffix("_time"),
        )
        .sort("user_id", "topic", "start_time")
    )


def planted_habits(people: People, user_ids: pl.Series) -> pl.DataFrame:
    users = pl.DataFrame({"user_id": user_ids, "peak_hour": people.peak_hour.round(2), "utc_offset": people.utc_offset})
    having = {"daily_rhythm": ~np.isnan(people.peak_hour), "explorer": people.explorer, "loyalist": people.loyalist}
    return (
        pl.concat(users.filter(has).with_columns(habit=pl.lit(habit)) for habit, has in having.items())
        .select("user_id", "habit", pl.when(pl.col("habit") == "daily_rhythm").then("peak_hour"), "utc_offset")
        .sort("user_id", "habit")
    )


def planted_motives(people: People, user_ids: pl.Series) -> pl.DataFrame:
    """A row per motive and topic that it works through."""
    user = np.repeat(np.flatnonzero(people.motive >= 0), MOTIVE_SLOTS)
    return pl.DataFrame(
        {
            "user_id": user_ids.gather(user),
            "motive": pl.Series(MOTIVES).gather(people.motive[user]),
            "topic": people.tastes.topic[user, np.arange(len(user)) % MOTIVE_SLOTS],
        }
    )
