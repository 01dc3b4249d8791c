"""Runs the quality study: snapshots are measured against the claims, and the measures against task scores."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from personaworlds.harness.labelled_tasks import with_topic_labels
from personaworlds.harness.model_calls import cached_model
from personaworlds.harness.scoring.bootstrap import estimate_columns, group_means
from personaworlds.harness.task_set import TaskSet, select_tasks
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.vocabulary import Dynamics, Kind
from personaworlds.studies.interface import Panel, StudyResult, StudySettings
from personaworlds.studies.quality.correlations import CONTROLS, correlations
from personaworlds.studies.quality.dimensions import DIMENSIONS
from personaworlds.studies.quality.memories import memory_specs
from personaworlds.studies.quality.snapshots import ANSWER_KEY, measure_memories

MEASURES = (*DIMENSIONS, "score")

STEADY = (Dynamics.REINFORCED.value, Dynamics.UNKNOWN.value)
# For each column, the names of the users at or under its median and of those above.
SPLITS = {"change": ("steady", "changing"), "n_observed": ("quiet", "active")}


def run_study(release: Release, settings: StudySettings) -> StudyResult:
    task_set = _claim_tasks(with_topic_labels(select_tasks(release, users=settings.users)))
    model = cached_model(settings.harness.model, settings.out)
    rows = measure_memories(task_set, memory_specs(settings.memory, model, settings.harness))
    if model:
        model.finish()
    profiles = release.polars("profiles").join(rows, on="user_id", how="semi")
    groups = user_groups(profiles, release.polars("claims"))
    grouped = groups.join(rows.filter(pl.col("memory") != ANSWER_KEY), on="user_id", maintain_order="right_left")
    grouped = grouped.sort(_in_given_order(rows["memory"]), _in_given_order(groups["group"]))
    memories = _table(rows, ["memory"])
    prediction = correlations(rows.filter(pl.col("score").is_not_null().any().over("memory")), DIMENSIONS)
    measured, correlated = _stacked(memories, "memory", MEASURES), _stacked(prediction, "dimension", CONTROLS)
    panels = [
        Panel("Each memory", measured, "figure", "y", "memory", "", "Mean over users"),
        Panel("What predicts the task score", correlated, "dimension", "y", "figure", "", "Correlation"),
    ]
    tables = {"memories": memories, "groups": _table(grouped, ["memory", "group"]), "prediction": prediction}
    return StudyResult(tables, panels)


def _claim_tasks(task_set: TaskSet) -> TaskSet:
    """The tasks that rest on a claim: the measures say nothing of a task about a calendar or a message.

    Pairs are kept whole, or a fixed policy would beat chance.
    """
    tasks = task_set.tasks.filter((pl.col("claim_ids").list.len() > 0).any().over(pl.coalesce("pair_id", "task_id")))
    if tasks.is_empty():
        raise InputError("None of these users' tasks rests on a claim. Take more --users, or build from longer logs.")
    return replace(task_set, tasks=tasks)


def _in_given_order(names: pl.Series) -> pl.Expr:
    return pl.col(names.name).cast(pl.Enum(names.unique(maintain_order=True)))


def _table(rows: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    entries = pl.col("entries").mean().round().cast(pl.Int64)
    table = rows.group_by(by, maintain_order=True).agg(users=pl.len(), entries=entries)
    for figure in MEASURES:
        table = table.join(group_means(rows, by, figure), on=by, how="left", maintain_order="left")
    return table


def _stacked(table: pl.DataFrame, key: str, figures: Iterable[str]) -> pl.DataFrame:
    """A row per `key` and figure, with the figure's estimate as `y`."""
    columns = {name: dict(zip(estimate_columns("y"), estimate_columns(name), strict=True)) for name in figures}
    return pl.concat(table.select(key, figure=pl.lit(name), **as_y) for name, as_y in columns.items())


def user_groups(profiles: pl.DataFrame, claims: pl.DataFrame) -> pl.DataFrame:
    """Puts each user in two groups, a row for each: steady or changing in interests, and quiet or active."""
    changed = ~pl.col("dynamics").is_in(STEADY)
    change = claims.filter(kind=Kind.INTEREST).group_by("user_id").agg(change=changed.mean())
    users = profiles.join(change, on="user_id", how="left").with_columns(pl.col("change").fill_null(0)).sort("user_id")
    return pl.concat(
        users.filter((pl.col(column) > pl.col(column).median()) == above).select("user_id", group=pl.lit(name))
        for column, names in SPLITS.items()
        for above, name in zip((False, True), names, strict=True)
    )
