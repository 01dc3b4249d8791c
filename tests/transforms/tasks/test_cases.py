import polars as pl

from personaworlds.transforms.tasks.cases import pick


def test_among_rows_about_one_thing_the_pick_does_not_follow_their_order():
    rows = pl.DataFrame({"user": 1, "case": 2, "asked_at": 3, "trip": 4, "topic": ["jazz", "golf", "noir"]})
    assert len({pick(order, "trip", "trip")["topic"].item() for order in (rows, rows.reverse(), rows[[1, 0, 2]])}) == 1
