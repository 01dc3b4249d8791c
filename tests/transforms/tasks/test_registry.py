"""Adding a type of task, as a developer would: a decorated function in `types/`, and rules in the grammar."""

import shutil
from importlib.resources import files

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from personaworlds import open_release
from personaworlds.schemas.tables.tasks import Family, Shape
from personaworlds.transforms.tasks import phrasing
from personaworlds.transforms.tasks.cases import one_hot, pick
from personaworlds.transforms.tasks.contrasts import find_contrasts
from personaworlds.transforms.tasks.registry import task_types
from personaworlds.transforms.tasks.task_type import task_type
from personaworlds.transforms.tasks.types import tastes
from tests import builds, releases

WORDING = """
== quiz_night_prompt
[Which|What] quiz round should I pick?
== quiz_night_option
[take|go for] the round on {option}.
== quiz_night_rubric
picks a round on a subject that the user likes, such as {topic}.
"""


def quiz_night(context):
    cases = pick(context.shared(find_contrasts), "quiz", "contrast")
    return cases.with_columns(choices=pl.concat_list("topic", "foil"), gains=one_hot(0, 2))


def register(monkeypatch, number):
    declared = task_type(number, Family.PERSONALIZATION, Shape.CHOOSE, "a like")(quiz_night)
    monkeypatch.setattr(tastes, "quiz_night", declared, raising=False)


def tasks_and_audit(out):
    release = open_release(out)
    tasks = release.polars("questions").join(release.polars("answers"), on=["user_id", "task_id"])
    return tasks.sort("task_id"), release.manifest["tasks"]["types"]


def test_one_more_type_leaves_every_other_task_and_audit_unchanged(once, small_log, tmp_path, monkeypatch):
    original = releases.small_out(once, small_log)
    register(monkeypatch, 33)
    shutil.copytree(files(phrasing.PACKAGE), tmp_path / "more_wording")
    # First in the grammar, so that every other rule's number changes.
    (tmp_path / "more_wording/a_quiz.txt").write_text(WORDING)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(phrasing, "PACKAGE", "more_wording")
    builds.build(original.parent / "log.csv", tmp_path / "out", *releases.TWO_SHARDS)

    (before, audit_before), (after, audit_after) = tasks_and_audit(original), tasks_and_audit(tmp_path / "out")
    assert audit_after.pop("quiz_night")["audited"] == len(after) - len(before) > 0
    assert audit_after == audit_before
    assert_frame_equal(after.filter(pl.col("type") != "quiz_night"), before, check_exact=True)


def test_a_number_that_is_taken_is_refused(monkeypatch):
    register(monkeypatch, 20)
    with pytest.raises(ValueError, match="next number"):
        task_types()
