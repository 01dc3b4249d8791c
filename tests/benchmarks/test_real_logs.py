import duckdb
import polars as pl
import pytest

from benchmarks.quality import real_logs
from benchmarks.quality.claim_sample import sample_lines
from benchmarks.quality.foresight import Foresight, score, shuffled_within_periods, split_histories, training_rows


def test_likes_are_scored_against_other_users_in_the_same_period():
    rows = pl.DataFrame(
        [
            ("a", "old", 0, True, "explicit_positive"),
            ("a", "old", 1, False, "explicit_positive"),
            ("a", "x", 1, False, "explicit_positive"),
            ("a", "y", 1, False, "implicit_positive"),
            ("a", "z", 1, False, "explicit_negative"),
            ("b", "old", 0, True, "explicit_positive"),
            *(("b", item, 1, False, "explicit_positive") for item in "xyzw"),
        ],
        ["user_id", "item_id", "period", "earlier", "signal"],
        orient="row",
    )
    likes = pl.DataFrame({"user_id": ["a", "a", "filler"], "subject": [0, 1, 0]})
    topics = pl.DataFrame({"item_id": ["old", "x", "x", "y"], "subject": [0, 0, 1, 2]})
    # Half of a's later positives are hits, against a quarter of b's. b has no like, and scores 0.
    assert score(rows, likes, topics) == pytest.approx(Foresight(with_like=0.5, likes=1, foresight=0.125, lift=2))
    assert score(rows, likes.clear(), topics) == (0, 0, 0, None)


def test_later_rows_are_hidden_and_shuffling_keeps_each_period_s_items():
    log = [(user, f"i{ts}", "text", ts, "implicit_positive") for user, n in [("a", 100), ("b", 29)] for ts in range(n)]
    rows = split_histories(pl.DataFrame(log, ["user_id", "object_id", "object_text", "ts", "signal"], orient="row"))
    assert rows["period"].to_list() == [ts // 5 for ts in range(100)]
    seen = training_rows(rows)
    assert dict(seen["user_id"].value_counts().rows()) == {"a": 70, "filler-0": 20, "filler-1": 10}
    assert seen.filter(user_id="a")["ts"].max() == 69
    dealt = shuffled_within_periods(rows, seed=0)
    assert dealt["ts"].equals(rows["ts"]) and not dealt["object_id"].equals(rows["object_id"])
    assert sorted(dealt["period", "object_id"].rows()) == sorted(rows["period", "object_id"].rows())


def test_the_table_marks_misses_of_each_log_and_of_the_mean():
    results = [("one", Foresight(0.9, 3, 0.1, 2), 0.06), ("two", Foresight(0.6, 1, 0.04, 1.5), 0)]
    assert list(real_logs.table_lines(results))[2:5] == [
        "| one | 0.900 | 3.00 | 0.100 | 2.00 | 0.060, **missed** |",
        "| two | 0.600 | 1.00 | 0.040 | 1.50, **missed** | 0.000 |",
        "| Mean of 2 | 0.750 | 2.00 | 0.070, **missed** | 1.75 | 0.030 |",
    ]


def test_a_missing_log_is_left_out_with_a_note(tmp_path, capsys):
    assert list(real_logs.table_lines(real_logs.results(["online-retail"], tmp_path, 0, None))) == []
    assert "Left out: online-retail" in capsys.readouterr().err


def test_a_sampled_claim_shows_four_distinct_supporting_items():
    database = duckdb.connect().execute("""
        CREATE TABLE claims AS FROM (VALUES ('u', 'c', 'interest', 'Likes tea'), ('u', 'h', 'habit', 'Wakes early'))
            AS t(user_id, claim_id, kind, statement);
        CREATE TABLE events AS SELECT 'u' AS user_id, range AS seq, (range // 2)::TEXT AS item_id FROM range(20);
        CREATE TABLE items AS SELECT DISTINCT item_id, item_id AS text FROM events;
        CREATE TABLE evidence AS SELECT user_id, claim_id, seq, if(seq < 12, 'supports', 'contradicts') AS relation
            FROM events JOIN claims USING (user_id)""")
    samples = [list(sample_lines(database, 40, seed)) for seed in (1, 1, 2)]
    statement, *items = samples[0]
    assert statement == "1. Likes tea" and len(set(items)) == 4 and {item[-1] for item in items} < set("012345")
    assert samples[0] == samples[1] != samples[2]
