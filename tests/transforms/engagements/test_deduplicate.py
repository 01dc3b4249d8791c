import polars as pl

from personaworlds.transforms.engagements.deduplicate import deduplicate

ROWS = pl.DataFrame({"user_id": list("aaaab"), "ts": [3, 1, 1, 2, 1], "item_id": list("xxxyx")})


def test_only_rows_equal_in_every_column_are_duplicates():
    kept, dropped = deduplicate(ROWS, max_rows_per_user=9)
    assert (len(kept), dropped) == (4, {"duplicate": 1})


def test_a_user_over_the_limit_keeps_their_earliest_rows():
    kept, dropped = deduplicate(ROWS, max_rows_per_user=2)
    assert kept.rows() == [("a", 1, "x"), ("a", 2, "y"), ("b", 1, "x")]
    assert dropped == {"duplicate": 1, "too_many_rows": 1}
