"""Does a nearly right profile mislead more than a plainly wrong one? One agent answers with each profile in turn."""

from argparse import Namespace
from dataclasses import replace

import polars as pl

from personaworlds.console import counted, one_line, say, warn
from personaworlds.harness.asking import AgentSpec, ask
from personaworlds.harness.profiles import PROFILES, require_twins
from personaworlds.harness.scoring.intervals import means
from personaworlds.harness.scoring.results import Status, results
from personaworlds.harness.task_set import TaskSet, set_exam
from personaworlds.pipeline.cli.eval import chosen_entrant
from personaworlds.pipeline.cli.eval_settings import eval_settings, results_folder
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.tables.twins import Distance
from personaworlds.schemas.vocabulary import Kind
from personaworlds.studies.findings import Findings, Panel

ALL, DIFFERING, SHARED = "all", "differing", "shared"
TITLES = {ALL: "All tasks", DIFFERING: "Tasks on an interest that the twins lack"}
# Each profile is compared with these on the very same tasks.
BASELINES = ("none", Distance.FAR.value)


def study(release: Release, arguments: Namespace) -> Findings:
    exam = set_exam(release, users=arguments.users)
    require_twins(release)
    entrant = chosen_entrant(arguments, eval_settings(arguments), exam, results_folder(arguments.out))
    twins = release.polars("twins")
    scores = _fully_scored(pl.concat(_answered(exam, replace(entrant, profile=profile)) for profile in PROFILES))
    if entrant.model:
        entrant.model.finish()
    table = score_table(scores, task_sets(exam.tasks, twins, release.polars("claims")), twins)
    return Findings({"scores": table}, [_panel(table, name) for name in TITLES if name in table["tasks"]])


def task_sets(tasks: pl.DataFrame, twins: pl.DataFrame, claims: pl.DataFrame) -> pl.DataFrame:
    """Each `task_id` under the name of each set of `tasks` that it is in. A set is the same for every profile, or a
    difference between twins might be one between their tasks. Pairs stay whole, or a fixed policy would beat chance.
    """
    cases = tasks.select("user_id", "task_id", claim_id="claim_ids", case=pl.coalesce("pair_id", "task_id"))
    interests = cases.explode("claim_id").join(claims.filter(kind=Kind.INTEREST), on="claim_id", how="semi")
    lacking = pl.col("own_claim_ids").list.contains(pl.col("claim_id"))
    by_twin = interests.join(twins, on="user_id").group_by("case", "distance").agg(lacking=lacking.any())
    sets = {
        ALL: cases,
        DIFFERING: by_twin.filter(pl.col("lacking").all().over("case")),
        SHARED: by_twin.filter(distance=Distance.NEAREST.value, lacking=False),
    }
    return pl.concat(
        cases.join(rows, on="case", how="semi").select(pl.col("task_id").sort(), tasks=pl.lit(name))
        for name, rows in sets.items()
    )


def score_table(scores: pl.DataFrame, sets: pl.DataFrame, twins: pl.DataFrame) -> pl.DataFrame:
    """From a `score` for each `task_id` and `profile`."""
    alike = twins.select("user_id", "similarity", profile="distance")
    leads = {
        f"less_{name}": pl.col("score") - pl.col("score").filter(pl.col("profile") == name).first().over("task_id")
        for name in BASELINES
    }
    rows = sets.join(scores.with_columns(**leads), on="task_id", maintain_order="left_right")
    rows = rows.join(alike, on=["user_id", "profile"], how="left", maintain_order="left")
    similarity = pl.when(pl.col("profile") == "own").then(1.0).otherwise("similarity")
    by = ["tasks", "profile"]
    table = rows.group_by(by, maintain_order=True).agg(n=pl.len(), similarity=similarity.mean())
    for figure in ("score", *leads):
        table = table.join(means(rows, by, figure), on=by, maintain_order="left")
    itself = {name: pl.col("profile") == name for name in BASELINES}
    return table.with_columns(
        pl.when(~same).then(pl.col(f"^less_{name}.*$")).name.keep() for name, same in itself.items()
    )


def _answered(exam: TaskSet, entrant: AgentSpec) -> pl.DataFrame:
    say(f"Asking {counted(len(exam.tasks), 'task')} with the profile {entrant.profile}")
    rows = results(exam, {line["task_id"]: line for line in ask(entrant, exam.release, exam.questions)})
    return rows.select("user_id", "task_id", "status", "error", profile=pl.lit(entrant.profile), score="corrected")


def _fully_scored(rows: pl.DataFrame) -> pl.DataFrame:
    kept = rows.filter((pl.col("status") == Status.SCORED.value).all().over("task_id"))
    if len(kept) < len(rows):
        errors = rows["error"].drop_nulls().mode().sort()
        cause = f"The commonest error: {one_line(errors[0], 200)}" if len(errors) else "The agent only cites events."
        if kept.is_empty():
            raise InputError(f"No task has a score under all five profiles. {cause}")
        warn(f"Left out {counted((len(rows) - len(kept)) // len(PROFILES), 'task')} without all five scores. {cause}")
    return kept


def _panel(table: pl.DataFrame, tasks: str) -> Panel:
    """No profile has no similarity, so it is drawn as a level line."""
    rows = table.filter(tasks=tasks).select("profile", "similarity", "score", "score_low", "score_high")
    handed = rows.drop_nulls("similarity").with_columns(profile=pl.lit("far, middle, nearest, own"))
    ends = handed.select(similarity=pl.concat_list(pl.min("similarity"), pl.max("similarity"))).explode("similarity")
    level = rows.filter(profile="none").drop("similarity").join(ends, how="cross")
    points = pl.concat([handed, level], how="diagonal")
    labels = "Similarity of the profile's user", "Score (0 is guessing)"
    return Panel(TITLES[tasks], points, "similarity", "score", "profile", *labels)
