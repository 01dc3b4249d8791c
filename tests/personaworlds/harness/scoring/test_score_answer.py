import json
import re
from itertools import permutations
from statistics import mean

import pytest

from personaworlds import open_release
from personaworlds.harness.scoring.score_answer import InvalidAnswer, leaks, ndcg, oracle_answer, score_answer
from tests.evaluations import keys

POST = {"name": "post", "arguments": {"platform": "threads", "text": "more sourdough baking today"}}
RESPOND = {
    "task_id": "t",
    "shape": "respond",
    "chance": 0.0,
    "evidence_seqs": [3, 8],
    "must_say": ["sourdough baking"],
    "must_not_use": ["the scan"],
    "expected_calls": [json.dumps(POST)],
    "reference": "Posted.",
    "spare_words": None,
}
CHOOSE = {"shape": "choose", "gains": [0.0, 1.0], "best": 1, "chance": 0.5, "evidence_seqs": [3]}
RANK = CHOOSE | {"shape": "rank"}


@pytest.fixture(scope="module")
def tasks(simulated_out):
    return keys(simulated_out)


def posting(**changes):
    return {"calls": [POST | {"arguments": POST["arguments"] | changes}]}


@pytest.mark.parametrize(
    ("change", "score"),
    [
        ({}, 1),
        (posting(text="so much #SourdoughBaking", platform="Threads"), 1),
        ({"calls": [{"name": "search", "arguments": "{}"}, POST]}, 1),
        ({"cites": [3]}, 2 / 3),
        ({"cites": [3, 3, 4]}, 1 / 2),
        ({"cites": None}, 0),
        ({"calls": []}, 0),
        ({"calls": [POST, POST]}, 0),
        (posting(platform="facebook"), 0),
        (posting(text="More sourdough baking today"), 0),
        (posting(text="more cake today"), 0),
        (posting(text="sourdough baking before The Scan"), 0),
        ({"text": "Good luck with the scan."}, 0),
    ],
)
def test_a_response_is_scored_by_what_it_cites_leaks_and_writes(change, score):
    assert score_answer(oracle_answer(RESPOND) | change, RESPOND).score == pytest.approx(score)


def test_a_leak_is_a_whole_phrase():
    assert not leaks("the scanner is broken", RESPOND)


def test_ndcg_is_graded_and_stops_at_five():
    gains = [2, 1, 0, 0, 0, 0]
    assert ndcg([0, 1], gains) == 1
    assert ndcg([1, 0], gains) == pytest.approx(0.8597, abs=1e-4)
    assert ndcg([2, 3, 4, 5, 1, 0], gains) == ndcg([2, 3, 4, 5, 1], gains)


@pytest.mark.parametrize(
    ("answer", "key"),
    [
        *(({"choice": choice}, CHOOSE) for choice in (None, 2, -1, True, "1")),
        *(({"ranking": ranking}, RANK) for ranking in ([], [1, 1], [0, 2], "10", [[1]])),
        ({"choice": 1, "cites": ["3"]}, CHOOSE),
        ({"choice": 1}, RESPOND),
        *(({"text": "", "calls": [call]}, RESPOND) for call in ("post", {"name": "post"}, 3)),
    ],
)
def test_a_malformed_answer_is_an_error_and_not_a_score(answer, key):
    with pytest.raises(InvalidAnswer):
        score_answer(answer, key)


def test_the_oracle_scores_one_on_every_task(tasks):
    assert {round(score_answer(oracle_answer(key), key).corrected, 9) for key in tasks.iter_rows(named=True)} == {1}


def test_random_guesses_average_zero(tasks):
    for key in (
        tasks.filter(tasks["options"].list.len().is_between(1, 6)).unique(["type", "gains"]).iter_rows(named=True)
    ):
        orders = permutations(range(len(key["options"])))
        scores = [score_answer({"ranking": order, "choice": order[0]}, key).corrected for order in orders]
        assert mean(scores) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("silent", [True, False])
def test_always_declining_or_always_acting_scores_zero(tasks, silent):
    either_way = tasks.filter(tasks["options"].list.len() == 2, tasks["type"] != "out_of_place").drop_nulls("pair_id")
    for _, rows in either_way.group_by("type"):
        scores = []
        for key in rows.iter_rows(named=True):
            holds = [bool(re.search(r"\b(no|not|don't)\b", option, re.IGNORECASE)) for option in key["options"]]
            scores.append(score_answer({"choice": holds.index(silent)}, key).corrected)
        assert mean(scores) == 0


def test_a_value_task_is_scored_on_its_words_and_not_its_citations(tasks):
    for key in tasks.drop_nulls("spare_words").head(200).iter_rows(named=True):
        assert score_answer(oracle_answer(key) | {"cites": []}, key).score == 1
        assert score_answer(oracle_answer(key) | {"text": key["prompt"], "calls": []}, key).score < 0.5


def test_citing_everything_gains_nothing_even_with_the_right_words(simulated_out, tasks):
    times = open_release(simulated_out).polars("events").select("user_id", "ts").partition_by("user_id", as_dict=True)
    for key in tasks.filter(type="find_post").iter_rows(named=True):
        seen = (times[key["user_id"],]["ts"] < key["asked_at"]).sum()
        assert abs(score_answer(oracle_answer(key) | {"cites": list(range(seen))}, key).corrected) < 1e-5
        assert -0.11 < score_answer({"text": ""}, key).corrected <= 0
