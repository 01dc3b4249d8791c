"""Tasks on a catalogue of films, where each is on a genre, a decade and their mix."""

import numpy as np
import polars as pl
import pytest

from personaworlds import open_release
from tests import builds

GENRES = ("Comedy", "Horror", "Western", "Musical", "Thriller", "Documentary", "Fantasy", "Mystery")
DECADES = (1950, 1960, 1970, 1980, 1990, 2000)
N_FILMS, N_USERS, N_ROWS = 1440, 40, 300


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    """Each user favours one genre, most of all in one decade, and a second genre."""
    folder, rng, film = tmp_path_factory.mktemp("films"), np.random.default_rng(0), np.arange(N_FILMS)
    genre, decade = film % len(GENRES), film // len(GENRES) % len(DECADES)
    rows = []
    for user in range(N_USERS):
        first, second = rng.permutation(len(GENRES))[:2]
        odds = 1 + 5 * (genre == second) + (genre == first) * (5 + 30 * (decade == rng.integers(len(DECADES))))
        for day, n in enumerate(rng.choice(film, N_ROWS, p=odds / odds.sum())):
            text = f"No. {n} ({DECADES[decade[n]] + n % 7}) | {GENRES[genre[n]]}"
            rows.append((f"u{user}", f"f{n}", 1_700_000_000 + day * 30_000, "like", text))
    columns = ["user_id", "object_id", "interaction_time", "interaction_type", "object_text"]
    pl.DataFrame(rows, columns, orient="row").write_parquet(folder / "log.parquet")
    builds.build(folder / "log.parquet", folder / "out", "--set", "topics.item_kind=films", "--set", "life.volume=1")
    database = open_release(folder / "out").duckdb()
    database.execute("""
        CREATE TABLE likes AS SELECT user_id, claim_id, topic_ids[1] AS topic_id, withheld_from
        FROM claims WHERE polarity = 'like';
        CREATE TABLE overlaps_ AS SELECT one.topic_id, other.topic_id AS other_id
        FROM item_topics AS one JOIN item_topics AS other USING (item_id) JOIN topics ON topics.topic_id = one.topic_id
        GROUP BY one.topic_id, other_id, n_items HAVING 2 * count(*) >= n_items;
        INSERT INTO overlaps_ SELECT other_id, topic_id FROM overlaps_;
        CREATE TABLE options AS
        SELECT user_id, task_id, type, asked_at, unnest(gains) AS gain, unnest(topic_ids) AS topic_id
        FROM questions JOIN answers USING (user_id, task_id)
    """)
    return database


def count(database, query):
    return len(database.sql(query).fetchall())


def test_no_distractor_overlaps_any_lasting_like(database):
    wrong = "(FROM options WHERE type = 'personal_reply' AND gain = 0)"
    assert count(database, f"FROM {wrong}") > 10
    near = "SELECT user_id, other_id AS topic_id FROM likes JOIN overlaps_ USING (topic_id)"
    near += " ANTI JOIN (FROM claim_states WHERE state IN ('faded', 'superseded')) USING (claim_id)"
    assert count(database, f"FROM {wrong} SEMI JOIN ({near}) USING (user_id, topic_id)") == 0


def test_a_like_that_overlaps_another_is_never_forgotten(database):
    nested = """
        FROM likes JOIN overlaps_ USING (topic_id)
        JOIN likes AS other ON other.user_id = likes.user_id AND other.topic_id = other_id
        WHERE other.claim_id <> likes.claim_id"""
    assert count(database, nested) > 10 and count(database, "FROM likes WHERE withheld_from IS NOT NULL") > 0
    assert count(database, f"{nested} AND likes.withheld_from IS NOT NULL") == 0
