from collections import defaultdict
from datetime import timedelta

import polars as pl

from personaworlds.harness.history import VisibleHistory
from personaworlds.harness.replay import replay
from tests.evaluations import START


def day(number):
    return START + timedelta(days=number)


def test_each_question_follows_exactly_the_new_events_before_its_time():
    timeline = pl.DataFrame({"seq": range(5), "ts": map(day, (1, 2, 2, 3, 9))})
    questions = pl.DataFrame({"task_id": ["late", "tied b", "tied a", "early"], "asked_at": map(day, (4, 2, 2, 0))})
    history = VisibleHistory("u", timeline, {"stays": defaultdict(list, {day(4): [{"city": "Oslo"}]})})
    steps = [
        ([e["seq"] for e in events], asked["task_id"], asked["stays"]) for events, asked in replay(history, questions)
    ]
    assert steps == [
        ([], "early", []),
        ([0], "tied a", []),
        ([], "tied b", []),
        ([1, 2, 3], "late", [{"city": "Oslo"}]),
    ]


def test_an_agent_that_changes_its_question_does_not_change_the_next():
    history = VisibleHistory("u", pl.DataFrame(), {"stays": {START: [{"city": "Oslo"}]}})
    steps = replay(history, pl.DataFrame({"task_id": ["a", "b"], "asked_at": START}))
    next(steps)[1]["stays"][0].clear()
    assert next(steps)[1]["stays"] == [{"city": "Oslo"}]
