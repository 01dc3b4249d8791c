"""Moves each stance to the most specific topic that holds its evidence."""

import numpy as np
import polars as pl

from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import UserTopicCounts
from personaworlds.transforms.claims.hypothesis_tests.windows import Window

# A child topic takes over a stance if it has this share of the support.
IN_CHILD = 0.85
# Topics are seldom nested deeper.
DEPTH = 3


def narrowed(counts: UserTopicCounts, stances: pl.DataFrame) -> pl.DataFrame:
    """Someone who bought only candy bars likes those, not "bars". The odds carry over, as the evidence is the same."""
    topics = counts.history.shard.population.topics
    children = topics.select("n_events", child=pl.col("topic_id").cast(pl.Int64), topic="parent_ids").explode("topic")
    pairs = pl.DataFrame({"user": counts.user, "child": counts.topic}).with_row_index("child_pair")

    def support(rows: pl.DataFrame, pair: str) -> np.ndarray:
        window = Window(counts, *(rows[name].cast(pl.Int64).to_numpy() for name in (pair, "start", "stop")))
        return np.where(rows["like"].to_numpy(), window.n_positive, window.n_encounters - window.n_positive)

    stances = stances.with_row_index("stance")
    for _ in range(DEPTH):
        offers = stances.with_columns(topic=counts.topic[stances["pair"].to_numpy()]).join(children, on="topic")
        offers = offers.join(pairs, on=["user", "child"])
        offers = offers.filter(support(offers, "child_pair") >= IN_CHILD * support(offers, "pair"))
        best = offers.sort("n_events", "child").unique("stance", keep="first")
        stances = stances.update(best.select("stance", pair=pl.col("child_pair").cast(pl.Int64)), on="stance")
    stances = stances.sort("pair", "like", -pl.col("log_odds"), "start", "stop").drop("stance")
    return stances.unique(["pair", "like"], keep="first", maintain_order=True)
