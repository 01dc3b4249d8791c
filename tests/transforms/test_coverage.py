import polars as pl

from personaworlds.transforms.coverage import count_coverage


def test_an_event_counts_once_however_many_topics_its_item_has():
    rows = [("ann", "tent")] * 30 + [("bob", "pills")] * 29 + [("bob", "blank")] * 2 + [("cy", "tent")] * 29
    observed = pl.DataFrame(rows, ["user_id", "item_id"], orient="row")
    items = pl.DataFrame({"item_id": ["tent", "pills", "blank"], "text": ["Tent", "Pills", ""]})
    claims = pl.DataFrame({"user_id": ["ann", "ann", "bob", "cy"], "kind": ["interest"] * 2 + ["habit", "interest"]})
    assert count_coverage(observed, items, pl.Series(["tent", "tent"]), claims) == {
        "events": 90,
        "events_with_text": 88,
        "events_with_topic": 59,
        "users": 3,
        "users_with_interest": 2,
        "active_users": 2,
        "active_users_with_interest": 1,
    }
