"""What an agent is shown, and when."""

import subprocess
import sys
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.harness import evaluate
from personaworlds.harness.agents.base import AgentSpec
from personaworlds.harness.agents.registry import model_free_agent
from personaworlds.harness.runner import ask
from personaworlds.harness.task_set import select_tasks
from tests.corrupt import corrupted
from tests.evaluations import keys

FUTURE_REWRITTEN = """
CREATE TABLE later AS SELECT user_id, seq FROM events WHERE ts >= '{0}';
UPDATE messages SET text = 'changed' WHERE (user_id, seq) IN (SELECT (user_id, seq) FROM later);
UPDATE calendar SET title = 'changed', op = 'removed' WHERE (user_id, seq) IN (SELECT (user_id, seq) FROM later);
UPDATE items SET text = '#changed' WHERE item_id NOT IN (SELECT item_id FROM events WHERE ts < '{0}' AND item_id > '');
UPDATE events SET signal = 'explicit_positive', action = 'like' WHERE ts >= '{0}';
UPDATE stays SET city = 'Changed' WHERE from_ts >= '{0}';
UPDATE stays SET to_ts = to_ts + INTERVAL 1 HOUR WHERE to_ts >= '{0}';
UPDATE contacts SET name = 'Changed' WHERE known_from >= '{0}';
UPDATE claim_states SET state = 'superseded' WHERE valid_from > '{0}';
"""


def shown(release, questions, **entry):
    """Each call that the harness makes, in order."""
    calls = []

    class Spy:
        observe = calls.append

        def answer(self, question):
            calls.append(question)
            return {}

    assert not [line for line in ask(AgentSpec("spy", Spy, **entry), release, questions) if "error" in line]
    return calls


@pytest.fixture(scope="module")
def task_set(simulated_out):
    return select_tasks(open_release(simulated_out), users=3)


def test_each_question_comes_after_exactly_the_as_of_view(task_set):
    questions = task_set.questions.filter(user_id=task_set.questions["user_id"][0]).gather_every(25)
    calls = shown(task_set.release, questions)
    places = [place for place, call in enumerate(calls) if "task_id" in call]
    assert len(places) == len(questions) > 1
    for place in places:
        asked, events = calls[place], [call for call in calls[:place] if "seq" in call]
        world = task_set.release.world(asked["user_id"], asked["asked_at"])
        columns = world.events.drop("user_id").columns
        assert [{name: event[name] for name in columns} for event in events] == world.events.select(columns).to_dicts()
        assert [turn["text"] for event in events for turn in event["messages"]] == world.messages["text"].to_list()
        assert {event["text"] for event in events} - {""} == set(world.items["text"]) - {""}
        assert asked["stays"] == world.stays.drop("user_id").to_dicts()
        assert asked["contacts"] == world.contacts.drop("user_id").to_dicts()
    assert not {"origin", "platform_origin", "best", "variant", "reference"} & {key for call in calls for key in call}


def test_an_event_at_the_very_time_of_a_question_comes_after_it(task_set):
    first = task_set.questions.head(1)
    time = task_set.release.polars("events", first["user_id"][0])["ts"][50]
    both = pl.concat([first.with_columns(asked_at=at) for at in (time, time + timedelta(microseconds=1))])
    calls = shown(task_set.release, both.with_columns(pl.col("asked_at").cast(first["asked_at"].dtype)))
    assert calls[next(place for place, call in enumerate(calls) if "task_id" in call) + 1]["ts"] == time


def test_changing_rows_from_asked_at_on_changes_nothing_that_an_agent_sees(task_set, simulated_out, tmp_path):
    time = task_set.questions["asked_at"].sort()[len(task_set.questions) // 2]
    changed = open_release(corrupted(simulated_out / "1.0.0", tmp_path / "changed", FUTURE_REWRITTEN.format(time)))
    # One later question each makes the harness load the changed rows too.
    early = task_set.questions.filter(pl.col("asked_at") <= time)
    late = early.unique("user_id").with_columns(task_id=pl.lit("late"), asked_at=pl.col("asked_at").dt.offset_by("1y"))

    def until_then(calls):
        return [call for call in calls if (call["ts"] < time if "seq" in call else call["asked_at"] <= time)]

    for entry in ({}, {"profile": "own"}):
        before, after = (shown(release, pl.concat([early, late]), **entry) for release in (task_set.release, changed))
        assert until_then(before) == until_then(after)
        assert before != after

    def popular(release):
        lines = ask(model_free_agent("no-history", select_tasks(release)), release, early)
        return [(line.get("choice"), line.get("ranking")) for line in lines]

    assert popular(task_set.release) == popular(changed)


def test_a_profile_takes_the_place_of_the_history(task_set):
    last = task_set.questions.sort("asked_at").tail(1)
    (asked,) = shown(task_set.release, last, profile="own")
    claims = task_set.release.world(asked["user_id"], asked["asked_at"]).claims
    held = claims.filter(pl.col("state").is_in(["active", "challenged"]), pl.col("withheld_from").is_null())
    assert [claim["statement"] for claim in asked["profile"]] == held["statement"].to_list() != []
    assert [call["profile"] for call in shown(task_set.release, last, profile="none")] == [[]]


def test_an_agent_that_fails_on_an_event_answers_nothing_more_for_that_user(simulated_out, tmp_path):
    made = []

    class Fragile:
        def __init__(self):
            made.append(self)

        def observe(self, event):
            if self is made[0] and event["seq"] == 0:
                raise KeyError("lost")

        def answer(self, question):
            return {"choice": np.int64(0), "ranking": np.arange(2), "text": "", "cites": {0}}

    summary = evaluate(simulated_out, Fragile, tmp_path, users=2)
    statuses = pl.read_parquet(tmp_path / "results.parquet").select("user_id", "status").unique()
    assert sorted(statuses["status"]) == ["error", "scored"] and len(made) == 2
    assert next(iter(summary["errors"])).startswith("KeyError: 'lost' (test_runner.py, line ")


def test_a_retriever_gets_recall_and_no_score(simulated_out, tmp_path):
    evidence = dict(keys(simulated_out).select("task_id", "evidence_seqs").iter_rows())

    class Retriever:
        def observe(self, event):
            pass

        def answer(self, question):
            return {"cites": [*evidence[question["task_id"]], *(-1 - seq for seq in evidence[question["task_id"]])]}

    summary = evaluate(simulated_out, Retriever, tmp_path, users=2)
    assert (summary["retrieval"]["recall"]["overall"], summary["retrieval"]["precision"]["overall"]) == (1, 0.5)
    assert summary["counts"]["retrieved"] == summary["counts"]["tasks"]
    assert (summary["overall"], summary["by_type"]) == (None, {})


def test_the_reader_does_not_import_the_harness_nor_the_harness_the_pipeline():
    program = (
        "import sys, personaworlds; assert 'personaworlds.harness' not in sys.modules; import personaworlds.harness; "
        "assert not {'personaworlds.pipeline', 'sklearn', 'apache_beam', 'openai', 'mcp', 'mem0'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
