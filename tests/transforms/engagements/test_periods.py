from datetime import date

import numpy as np
import polars as pl

from personaworlds.transforms.engagements.periods import PeriodCounts, count_by_period


def test_a_user_counts_once_per_item_in_the_period_in_which_they_first_saw_it():
    rows = [("tent", "ann", 20), ("tent", "ann", 2), ("tent", "bob", 11), ("stove", "ann", 12), ("pen", "bob", 3)]
    events = pl.DataFrame(
        [(*ids, date(1970, 1, day)) for *ids, day in rows], ["item_id", "user_id", "day"], orient="row"
    )
    item_topics = pl.DataFrame({"item_id": ["tent", "stove", "stove", "unseen"], "topic_id": [0, 0, 2, 1]})
    starts = np.array([10])
    counts = PeriodCounts.of(count_by_period(events, item_topics, starts), starts, n_topics=3)
    assert (counts.by_topic.tolist(), counts.totals.tolist()) == ([[1, 2], [0, 0], [0, 1]], [2, 2])
    assert count_by_period(events.clear(), item_topics.clear(), starts)["n"].sum() == 0
