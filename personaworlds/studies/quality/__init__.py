"""What makes a memory good? Snapshots are measured against the claims, and the measures against task scores."""

from argparse import Namespace
from dataclasses import replace

import polars as pl

from personaworlds.harness.scoring.intervals import means
from personaworlds.harness.task_set import TaskSet, set_exam
from personaworlds.pipeline.cli.eval_settings import cached_model, eval_settings, results_folder
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import InputError
from personaworlds.studies.findings import Findings, Panel
from personaworlds.studies.quality.dimensions import DIMENSIONS
from personaworlds.studies.quality.groups import user_groups
from personaworlds.studies.quality.memories import candidates
from personaworlds.studies.quality.prediction import CONTROLS, correlations
from personaworlds.studies.quality.sittings import ANSWER_KEY, sit_all

FIGURES = (*DIMENSIONS, "score")


def study(release: Release, arguments: Namespace) -> Findings:
    settings, exam = eval_settings(arguments), _on_claims(set_exam(release, users=arguments.users))
    model = cached_model(settings.model, results_folder(arguments.out)) if settings.model.model else None
    rows = sit_all(exam, candidates(arguments.memory, model, settings))
    if model:
        model.finish()
    profiles = release.polars("profiles").join(rows, on="user_id", how="semi")
    groups = user_groups(profiles, release.polars("claims"))
    grouped = groups.join(rows.filter(pl.col("memory") != ANSWER_KEY), on="user_id", maintain_order="right_left")
    tables = {
        "memories": _table(rows, ["memory"]),
        "groups": _table(grouped.sort(_as_listed(rows["memory"]), _as_listed(groups["group"])), ["memory", "group"]),
        "prediction": correlations(rows.filter(pl.col("score").is_not_null().any().over("memory")), DIMENSIONS),
    }
    return Findings(tables, _panels(tables["memories"], tables["prediction"]))


def _on_claims(exam: TaskSet) -> TaskSet:
    """The measures are taken against claims, so they say nothing of a task about a calendar or a message.
    Pairs stay whole, or a fixed policy would beat chance.
    """
    tasks = exam.tasks.filter((pl.col("claim_ids").list.len() > 0).any().over(pl.coalesce("pair_id", "task_id")))
    if tasks.is_empty():
        raise InputError("None of these users' tasks rests on a claim. Take more --users, or build from longer logs.")
    return replace(exam, tasks=tasks)


def _as_listed(names: pl.Series) -> pl.Expr:
    return pl.col(names.name).cast(pl.Enum(names.unique(maintain_order=True)))


def _table(rows: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    entries = pl.col("entries").mean().round().cast(pl.Int64)
    table = rows.group_by(by, maintain_order=True).agg(users=pl.len(), entries=entries)
    for figure in FIGURES:
        table = table.join(means(rows, by, figure), on=by, how="left", maintain_order="left")
    return table


def _panels(memories: pl.DataFrame, prediction: pl.DataFrame) -> list[Panel]:
    def stacked(table: pl.DataFrame, key: str, figures: tuple[str, ...]) -> pl.DataFrame:
        return pl.concat(
            table.select(key, figure=pl.lit(name), **{f"y{end}": f"{name}{end}" for end in ("", "_low", "_high")})
            for name in figures
        )

    measured, related = stacked(memories, "memory", FIGURES), stacked(prediction, "dimension", tuple(CONTROLS))
    return [
        Panel("Each memory", measured, "figure", "y", "memory", "", "Mean over users"),
        Panel("What predicts the task score", related, "dimension", "y", "figure", "", "Correlation"),
    ]
