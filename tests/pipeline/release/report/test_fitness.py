from copy import deepcopy

import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.pipeline.release.report.fitness import fitness
from personaworlds.schemas.manifest import Manifest
from tests import builds, crowds
from tests.browsing import page_data, report

CREDITED = {"source": {"name": "A feed", "license": "mit", "credit": "Someone"}, "checks": []}
WRITER = dict.fromkeys(("calls", "retries", "cache_hits", "prompt_tokens", "reply_tokens", "bespoke_users"), 1)
WRITER |= {"failed_calls": {}, "lines": 9, "fallbacks": {"over_budget": 4}}


@pytest.fixture(scope="module")
def judge(simulated_out):
    """The fitness of the simulated release, with some fields of its manifest replaced."""
    release = open_release(simulated_out)
    database = release.duckdb()

    def judged(changes=(), **settings):
        manifest = deepcopy(release.manifest) | CREDITED | dict(changes)
        for group, values in settings.items():
            manifest["settings"][group] |= values
        return fitness(Manifest.model_validate(manifest), database)

    return judged


def test_it_repeats_each_warning_that_the_build_printed(tmp_path):
    times = [0, *(1_700_000_000 + 86_400 * n for n in range(29)), None]
    texts = ["" if n % 4 else f"#hobby{n % 3}" for n in range(31)]
    log = pl.select(user_id=pl.lit("a"), object_id=pl.Series(range(31)), object_text=pl.Series(texts))
    log = log.with_columns(interaction_time=pl.Series(times).replace(0, 400_000_000), interaction_type=pl.lit("like"))
    log.write_csv(tmp_path / "log.csv")
    built = builds.build(tmp_path / "log.csv", tmp_path / "out", "--set", "source.redistribution=forbidden")
    found = page_data(report(tmp_path / "out", tmp_path / "site") / "index.html")["fitness"]
    printed = [line.removeprefix("WARNING: ") for line in built.err.splitlines() if line.startswith("WARNING")]
    warnings = found["warnings"]["facts"]
    assert len(warnings) == len(printed) == 5
    assert "1 row could not be used: 1 no time." in warnings  # The build names a file, which is not in the release.
    assert sum(any(line.startswith(warning) for line in printed) for warning in warnings) == 4
    assert found["verdict"]["text"].startswith("Do not share")
    assert found["personas"]["level"] == "caution" and found["personas"]["remedies"][0] in built.out


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"languages": {"en": 0.5, "de": 0.5}}, "German (50%)"),
        ({"writer": WRITER}, "The budget ran out with 4 lines"),
        ({"checks": [{"name": "n", "description": "Most are.", "passed": False, "detail": "0.1"}]}, "Found: 0.1."),
    ],
)
def test_each_warning_has_its_cause(judge, changes, words):
    assert judge()["warnings"]["level"] == "good"
    warnings = judge(changes)["warnings"]
    assert (warnings["level"], warnings["headline"]) == ("caution", "The build gave 1 warning")
    assert words in warnings["facts"][0]


@pytest.mark.parametrize(("share", "words"), [(1, "100%"), (0.996, "over 99%"), (0.004, "under 1%"), (0, "0%")])
def test_a_history_is_personal_data_however_few_are_singled_out(judge, share, words):
    uniqueness = {"users_probed": 500, "given_2_pairs": {"share": share}, "given_4_pairs": {"share": 1}}
    found = judge({"privacy": {"uniqueness": uniqueness}})
    assert found["identifiability"]["headline"] == f"{words} of users can be singled out"
    assert "personal data" in found["verdict"]["text"] and "anonymous" in found["identifiability"]["remedies"][0]


def test_topics_learned_without_a_model_are_remarked(judge):
    said = [" ".join(judge({"embedder": name})["personas"]["facts"]) for name in ("lexical", "some/model")]
    assert ["without a model" in text for text in said] == [True, False]


def test_a_published_key_is_remarked(judge):
    found = judge(privacy={"preset": "public"})
    assert "already public" in found["verdict"]["text"] and "published key" in found["identifiability"]["facts"][1]


def test_only_a_synthetic_release_without_warnings_is_cleared(once):
    release = open_release(crowds.anonymous_out(once))
    levels = [
        fitness(Manifest.model_validate(release.manifest | changes), release.duckdb())["verdict"]["level"]
        for changes in ({}, CREDITED)
    ]
    assert levels == ["caution", "good"]
