"""From the cohort's worlds to `questions` and `answers`. A user's tasks do not depend on who else is asked."""

from collections.abc import Mapping

import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.tables.tasks import Shape
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.answer_key import add_answer_key
from personaworlds.transforms.tasks.cases import CASE_COLUMNS
from personaworlds.transforms.tasks.context import TaskContext
from personaworlds.transforms.tasks.histories import TopicPopularity
from personaworlds.transforms.tasks.independence import independent
from personaworlds.transforms.tasks.phrasing import add_wording
from personaworlds.transforms.tasks.quotas import type_quota, within_quotas
from personaworlds.transforms.tasks.registry import task_types
from personaworlds.transforms.tasks.task_type import TaskType

# A response that is scored by its citations needs this many visible events for each one.
MIN_EVENTS_PER_CITATION = 20


def make_tasks(
    tables: Mapping[str, pl.DataFrame],
    observed_items: pl.DataFrame,
    item_topics: pl.DataFrame,
    population: TopicPopularity,
    settings: Settings,
) -> pl.DataFrame:
    """Returns a row per task, with the columns of both `questions` and `answers`.

    `tables` has each of `histories.SOURCES`, sorted as in a release, and "items", which needs only the generated items.
    """
    user_ids, per_user = tables["events"]["user_id"].unique(), settings.tasks.per_user
    keys = pl.Series(keyed_random.bits("tasks", keyed_random.hash_pseudonym(user_ids), settings.seed))
    user = pl.col("user_id").replace_strict(user_ids, keys, return_dtype=pl.UInt64)
    sources = {name: rows.with_columns(user=user).drop("user_id") for name, rows in tables.items() if name != "items"}
    generated_items = tables["items"].select("item_id", "text")
    context = TaskContext(sources, observed_items, item_topics, generated_items, population, type_quota(per_user))

    cases = pl.concat(_cases(task_type, context) for task_type in task_types())
    is_cited = (pl.col("shape") == Shape.RESPOND) & pl.col("spare_words").is_null()
    enough_events = pl.col("cutoff") >= MIN_EVENTS_PER_CITATION * pl.col("seqs").list.len()
    cases = within_quotas(independent(cases.filter(~is_cited | enough_events)), per_user)
    cases = cases.join(context.wordings, on="user")
    worded = add_wording(_with_ids(cases))
    # Two topics or items of a log can be worded alike.
    has_distinct_options = pl.col("options").list.n_unique() == pl.col("options").list.len()
    worded = worded.with_columns(task_id=question_ids(worded, context["events"]))
    is_clear = has_distinct_options & pl.col("task_id").is_unique()
    tasks = add_answer_key(worded.filter(is_clear.all().over("case")), context)
    return tasks.join(user_ids.to_frame().with_columns(user=user), on="user")


def _cases(task_type: TaskType, context: TaskContext) -> pl.DataFrame:
    """A type's cases with every one of `CASE_COLUMNS`, and a `case` key that no other type shares."""
    rows = task_type.find_cases(context)
    given = {name: rows[name].cast(dtype) for name, dtype in CASE_COLUMNS.items() if name in rows.columns}
    type_key = keyed_random.hash_text(pl.Series([task_type.name]))
    case = pl.Series(keyed_random.bits("task", rows["user"].to_numpy(), rows["case"].to_numpy(), type_key))
    return (
        pl.DataFrame(schema=CASE_COLUMNS)
        .clear(len(rows))
        .with_columns(**given)
        .hstack(rows.select("user", "asked_at", "cutoff", case=case))
        .with_columns(
            pl.col("dedup_key").fill_null(pl.col("case")),
            type=pl.lit(task_type.name),
            type_number=task_type.number,
            family=pl.lit(str(task_type.family)),
            shape=pl.lit(str(task_type.shape)),
        )
    )


def question_ids(tasks: pl.DataFrame, events: pl.DataFrame) -> pl.Series:
    """A hash of what an agent is shown: the question, and the times and actions of the events before it.

    So an id names the same question in any version, and tells nothing of the answer that the question does not.
    """
    action = keyed_random.hash_text(events["action"])
    # 32 bits an event, so that no running sum overflows.
    marks = pl.Series(keyed_random.bits("event", events["ts"].to_physical().to_numpy(), action) >> 32)
    digests = events.select("user", cutoff=pl.col("seq") + 1, history=marks)
    digests = digests.with_columns(pl.col("history").cum_sum().over("user"))
    shown = tasks.join(digests, on=["user", "cutoff"], how="left", maintain_order="left").select(
        "user",
        pl.col("asked_at").to_physical(),
        pl.col("history").fill_null(0),
        words=pl.concat_list("type", "prompt", "options", "option_item_ids").list.join("\0"),
    )
    return keyed_random.opaque_ids("task", *shown.drop("words"), keyed_random.hash_text(shown["words"]))


def _with_ids(cases: pl.DataFrame) -> pl.DataFrame:
    """Adds `pair_id`, and a `task_id` that serves until the task has its words."""
    case = cases["case"].to_numpy()
    task_id = keyed_random.opaque_ids("task", case, keyed_random.hash_text(cases["variant"].fill_null("")))
    pair_id = pl.when(pl.col("variant").is_not_null()).then(keyed_random.opaque_ids("pair", case))
    return cases.with_columns(task_id=task_id, pair_id=pair_id)
