from collections import Counter

import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.pipeline.release.coverage import advice, coverage_lines, language_warning
from personaworlds.schemas.manifest import Coverage, Manifest
from tests import builds
from tests.logs import as_csv, write

GOOD = {"events": 1000, "events_with_text": 1000, "events_with_topic": 900, "users": 25, "users_with_interest": 16}
GOOD |= {"active_users": 20, "active_users_with_interest": 15}
FEW = {"users_with_interest": 2, "active_users_with_interest": 2}
SHORT = {"users": 200, "active_users": 0, "active_users_with_interest": 0}
SHARES = """
    WITH seen AS (FROM events WHERE origin = 'observed'),
    active AS (SELECT user_id FROM seen GROUP BY ALL HAVING count(*) >= 30)
    SELECT (SELECT avg((item_id IN (SELECT item_id FROM item_topics))::INT) FROM seen),
           (SELECT avg((user_id IN (SELECT user_id FROM claims WHERE kind = 'interest'))::INT) FROM active)
"""


def advice_for(counts, **privacy):
    settings = {"privacy": {"item_text": "scrub", "sensitive": "no_claims"} | privacy}
    return advice(Manifest.model_construct(coverage=Coverage.of(Counter(GOOD | counts)), settings=settings))


def test_the_lines_give_both_shares():
    assert coverage_lines(Coverage.of(Counter(GOOD))) == {
        "With a topic": "90% of observed events",
        "With an interest": "75% of the 20 users with 30 or more events",
    }
    short = coverage_lines(Coverage.of(Counter(GOOD | SHORT)))
    assert short["With an interest"] == "8% of all users (too few have 30 or more events to judge by them)"


@pytest.mark.parametrize(
    ("counts", "privacy", "expected"),
    [
        ({}, {}, []),
        ({"events_with_text": 200, "events_with_topic": 100}, {}, ["80% of events are on items without text. Pass"]),
        ({"events_with_text": 0, "events_with_topic": 0}, {"item_text": "common_tags"}, ["privacy.item_text"]),
        ({"events_with_topic": 300}, {}, ["fit no topic"]),
        (SHORT | {"sensitive_events": 600}, {}, ["60% of events are on sensitive", "short: 5 events a user"]),
        (FEW | {"sensitive_events": 600}, {"sensitive": "keep"}, ["Few users differ"]),
    ],
)
def test_advice_names_the_cause(counts, privacy, expected):
    for line, words in zip(advice_for(counts, **privacy), expected, strict=True):
        assert words in line


def test_the_warning_names_the_languages():
    assert language_warning({}) is None
    assert language_warning({"en": 0.9, "fr": 0.1}) is None
    assert "in Chinese (10%), German (8%)." in language_warning({"en": 0.82, "zh": 0.1, "de": 0.08})


def test_a_build_of_short_danish_histories_advises_and_warns(tmp_path):
    texts = ["Regeringen vil hæve skatten på cigaretter", "Mand anholdt efter knivstikkeri i Aarhus"]
    rows = [[f"u{n}", f"i{n % 2}", 1710411721 + n, "like", texts[n % 2]] for n in range(6)]
    result = builds.build(write(tmp_path / "log.csv", as_csv(rows)), tmp_path / "out")
    assert "0% of all users" in result.out and "Histories are short: 1 event a user" in result.out
    assert "WARNING: Much of the item text is in Danish (100%)" in result.err
    manifest = open_release(tmp_path / "out").manifest
    assert (manifest["languages"], manifest["coverage"]["interest_share"]) == ({"da": 1.0}, None)


def test_a_build_counts_events_without_text_and_on_sensitive_items(tmp_path):
    texts = ["Living with diabetes", "Living with diabetes", "", "Oak table"]
    rows = [["u", f"i{n}", 1710411721 + n, "like", text] for n, text in enumerate(texts)]
    result = builds.build(write(tmp_path / "log.csv", as_csv(rows)), tmp_path / "out")
    assert "25% of events are on items without text. Pass a catalogue with --items" in result.out
    assert "50% of events are on sensitive items" in result.out


@pytest.mark.slow
def test_the_figures_match_the_tables_for_any_shards_and_after_forgetting(small_log, tmp_path):
    def checked(out):
        release = open_release(out)
        coverage, counts = release.manifest["coverage"], release.manifest["counts"]
        shares = release.duckdb().sql(SHARES).fetchall()[0]
        assert (coverage["topic_share"], coverage["interest_share"]) == pytest.approx(shares)
        assert (coverage["events"], coverage["users"]) == (counts["rows_kept"], counts["users"])
        return coverage, release.manifest["languages"]

    for shards in (1, 3):
        builds.build(small_log, tmp_path / str(shards), f"--set=output.shards={shards}", "--set=tasks.users=0")
    before = checked(tmp_path / "3")
    assert before == checked(tmp_path / "1")
    assert 0 < before[0]["topic_share"] < 1

    user = pl.read_csv(small_log, infer_schema=False)["user_id"][0]
    assert builds.run("forget", tmp_path / "3", "--user", user).status == 0
    assert checked(tmp_path / "3")[0]["users"] == before[0]["users"] - 1
