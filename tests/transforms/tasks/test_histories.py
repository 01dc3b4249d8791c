import polars as pl

from personaworlds.transforms.tasks.histories import CohortHistories


def test_an_item_that_was_shown_as_trending_is_not_new_when_the_log_has_it():
    events = pl.DataFrame(
        {
            "item_id": ["hit", "hit", "other"],
            "action": ["see_trending", "like", "like"],
            "origin": ["generated", "observed", "observed"],
            "signal": [None, "explicit_positive", "explicit_positive"],
        }
    ).with_columns(user=1, seq=pl.int_range(3), ts=pl.int_range(3), platform=pl.lit("threads"))
    items = pl.DataFrame(
        {"item_id": ["hit", "other"], "text": "#jazz", "sensitive": False, "n_events": 9, "n_positive": 9}
    )
    histories = CohortHistories({"events": events}, items, None, None, None, quota=1)
    assert histories.first_engagements["item_id"].to_list() == ["other"]
