"""Runs the twins study: one agent answers the same tasks with each profile in turn."""

from dataclasses import replace

import polars as pl

from personaworlds.console import counted, one_line, say, warn
from personaworlds.harness.agents.base import AgentSpec
from personaworlds.harness.agents.registry import find_agent
from personaworlds.harness.labelled_tasks import with_topic_labels
from personaworlds.harness.profiles import PROFILES, require_twins
from personaworlds.harness.runner import ask
from personaworlds.harness.scoring.bootstrap import group_means
from personaworlds.harness.scoring.results import TaskStatus, score_tasks
from personaworlds.harness.task_set import TaskSet, select_tasks
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.tables.twins import Distance
from personaworlds.schemas.vocabulary import Kind
from personaworlds.studies.interface import Panel, StudyResult, StudySettings

ALL, DIFFERING, SHARED = "all", "differing", "shared"
TITLES = {ALL: "All tasks", DIFFERING: "Tasks on an interest that the twins lack"}
# Each profile is compared with these on the very same tasks.
BASELINES = ("none", Distance.FAR.value)


def run_study(release: Release, settings: StudySettings) -> StudyResult:
    task_set = with_topic_labels(select_tasks(release, users=settings.users))
    require_twins(release)
    spec = find_agent(settings.agent, task_set, settings.harness, settings.out)
    twins = release.polars("twins")
    runs = [_run_with_profile(task_set, replace(spec, profile=profile)) for profile in PROFILES]
    scores = _fully_scored(pl.concat(runs))
    if spec.model:
        spec.model.finish()
    table = score_table(scores, task_subsets(task_set.tasks, twins, release.polars("claims")), twins)
    return StudyResult({"scores": table}, [_panel(table, name) for name in TITLES if name in table["tasks"]])


def task_subsets(tasks: pl.DataFrame, twins: pl.DataFrame, claims: pl.DataFrame) -> pl.DataFrame:
    """A row for each `task_id` and each subset (`tasks`) that it is in.

    A subset is the same for every profile, or a difference between twins might come from their tasks. Pairs are kept
    whole, or a fixed policy would beat chance.
    """
    cases = tasks.select("user_id", "task_id", claim_id="claim_ids", case=pl.coalesce("pair_id", "task_id"))
    interests = cases.explode("claim_id").join(claims.filter(kind=Kind.INTEREST), on="claim_id", how="semi")
    lacking = pl.col("own_claim_ids").list.contains(pl.col("claim_id"))
    by_twin = interests.join(twins, on="user_id").group_by("case", "distance").agg(lacking=lacking.any())
    subsets = {
        ALL: cases,
        DIFFERING: by_twin.filter(pl.col("lacking").all().over("case")),
        SHARED: by_twin.filter(distance=Distance.NEAREST.value, lacking=False),
    }
    return pl.concat(
        cases.join(rows, on="case", how="semi").select(pl.col("task_id").sort(), tasks=pl.lit(name))
        for name, rows in subsets.items()
    )


def score_table(scores: pl.DataFrame, subsets: pl.DataFrame, twins: pl.DataFrame) -> pl.DataFrame:
    """Averages `scores` by subset and profile, with each profile's lead over the baselines as `less_<baseline>`."""
    similarities = twins.select("user_id", "similarity", profile="distance")
    leads = {
        f"less_{name}": pl.col("score") - pl.col("score").filter(pl.col("profile") == name).first().over("task_id")
        for name in BASELINES
    }
    rows = subsets.join(scores.with_columns(**leads), on="task_id", maintain_order="left_right")
    rows = rows.join(similarities, on=["user_id", "profile"], how="left", maintain_order="left")
    similarity = pl.when(pl.col("profile") == "own").then(1.0).otherwise("similarity")
    by = ["tasks", "profile"]
    table = rows.group_by(by, maintain_order=True).agg(n=pl.len(), similarity=similarity.mean())
    for column in ("score", *leads):
        table = table.join(group_means(rows, by, column), on=by, maintain_order="left")
    blanked = (pl.when(pl.col("profile") != name).then(pl.col(f"^less_{name}.*$")).name.keep() for name in BASELINES)
    return table.with_columns(blanked)


def _run_with_profile(task_set: TaskSet, spec: AgentSpec) -> pl.DataFrame:
    say(f"Asking {counted(len(task_set.tasks), 'task')} with the profile {spec.profile}")
    records = {record["task_id"]: record for record in ask(spec, task_set.release, task_set.questions)}
    rows = score_tasks(task_set, records)
    return rows.select("user_id", "task_id", "status", "error", profile=pl.lit(spec.profile), score="corrected")


def _fully_scored(rows: pl.DataFrame) -> pl.DataFrame:
    kept = rows.filter((pl.col("status") == TaskStatus.SCORED.value).all().over("task_id"))
    if len(kept) < len(rows):
        errors = rows["error"].drop_nulls().mode().sort()
        cause = f"The commonest error: {one_line(errors[0], 200)}" if len(errors) else "The agent only cites events."
        if kept.is_empty():
            raise InputError(f"No task has a score under all five profiles. {cause}")
        warn(f"Left out {counted((len(rows) - len(kept)) // len(PROFILES), 'task')} without all five scores. {cause}")
    return kept


def _panel(table: pl.DataFrame, tasks: str) -> Panel:
    """Plots score against similarity. The profile `none` has no similarity, so it is drawn as a horizontal line."""
    rows = table.filter(tasks=tasks).select("profile", "similarity", "score", "score_low", "score_high")
    with_profile = rows.drop_nulls("similarity").with_columns(profile=pl.lit("far, middle, nearest, own"))
    extremes = pl.concat_list(pl.min("similarity"), pl.max("similarity"))
    ends = with_profile.select(similarity=extremes).explode("similarity")
    level = rows.filter(profile="none").drop("similarity").join(ends, how="cross")
    points = pl.concat([with_profile, level], how="diagonal")
    labels = "Similarity of the profile's user", "Score (0 is guessing)"
    return Panel(TITLES[tasks], points, "similarity", "score", "profile", *labels)
