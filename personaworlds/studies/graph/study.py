"""Runs the graph study, and tabulates the graph's lead over the other arms."""

import polars as pl

from personaworlds.harness.scoring.bootstrap import group_means
from personaworlds.harness.task_set import select_tasks
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import InputError
from personaworlds.studies.graph.arms import ARMS, GRAPH, score_arms
from personaworlds.studies.result import Panel, StudyResult
from personaworlds.studies.settings import StudySettings

# The task types that depend on what the user likes now, and those that depend on what they once said.
PREFERENCE_TYPES = (
    *("ai_directive", "feed_ranking", "forget_request", "local_suggestion"),
    *("personal_reply", "post_alert", "reversal", "short_term_intent"),
)
RECALL_TYPES = ("false_memory", "unshared_fact")
# The budget for the tables by history and by type.
MAIN_BUDGET = 300
# The questions are split into this many quantile bins by the length of the history before them.
HISTORY_BINS = 4
SCORE = "score, corrected for chance"


def run_study(release: Release, settings: StudySettings) -> StudyResult:
    available = set(select_tasks(release).tasks["type"])
    if not (types := [name for name in (*PREFERENCE_TYPES, *RECALL_TYPES) if name in available]):
        raise InputError("This release has no tasks on tastes or on chats. Build it from more rows for each user.")
    return tabulate(score_arms(select_tasks(release, types, users=settings.users)))


def tabulate(rows: pl.DataFrame) -> StudyResult:
    rows = _with_leads(rows)
    main = rows.filter(budget=MAIN_BUDGET)
    by = ["about", "budget", "memory"]
    budgets = group_means(rows, by, "score", "weight").join(
        rows.group_by(by).agg(pl.mean("tokens").round().cast(pl.Int64)), on=by, maintain_order="left"
    )
    budgets = budgets.join(
        group_means(rows.filter(pl.col("memory") != GRAPH), by, "lead", "weight"),
        on=by,
        how="left",
        maintain_order="left",
    )
    growth = group_means(main.sort("events", maintain_order=True), ["about", "events", "memory"], "score", "weight")
    panels = [
        Panel(f"{about.title()}, {title}", table.filter(about=about), x, "score", "memory", label, SCORE, x == "budget")
        for about in rows["about"].unique(maintain_order=True)
        for title, table, x, label in (
            (f"at {MAIN_BUDGET} tokens", growth, "events", "events before the question"),
            ("by budget", budgets, "budget", "budget in tokens"),
        )
    ]
    tables = {
        "budgets": budgets,
        "history": _leads(main, ["about", "events"]),
        "types": _leads(main, ["about", "type"]),
    }
    return StudyResult(tables, panels)


def _with_leads(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds the graph's lead on the same task, and a weight. Every type weighs the same, as in a run's `overall`."""
    about = pl.when(pl.col("type").is_in(RECALL_TYPES)).then(pl.lit("recall")).otherwise(pl.lit("tastes"))
    history_bin = ((pl.col("events").rank("min") - 1) * HISTORY_BINS // pl.len()).over("about")
    graph = pl.col("score").filter(pl.col("memory") == GRAPH).first().over("task_id", "budget")
    return (
        rows.with_columns(about=about, lead=graph - pl.col("score"), weight=1 / pl.len().over("type"))
        .with_columns(history_bin=history_bin)
        .with_columns(pl.median("events").over("about", "history_bin").cast(pl.Int64))
        .sort("about", "budget", descending=[True, False], maintain_order=True)
    )


def _leads(rows: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """The graph's score, and its lead over each other arm."""
    own = rows.filter(memory=GRAPH).rename({"score": GRAPH})
    table = own.group_by(by).agg(tasks=pl.len()).join(group_means(own, by, GRAPH, "weight"), on=by)
    for arm in list(ARMS)[1:]:
        other = rows.filter(memory=arm).rename({"lead": f"over_{arm}"})
        table = table.join(group_means(other, by, f"over_{arm}", "weight"), on=by)
    return table.sort(by, descending=[True, False])
