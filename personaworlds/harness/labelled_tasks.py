"""Tasks that name their topics, for readers that know nothing of the world."""

from dataclasses import replace

import polars as pl

from personaworlds.harness.task_set import TaskSet, select_tasks
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import InputError

# The task types that depend on what the user likes now, and those that depend on what they once said.
PREFERENCE_TYPES = (
    *("ai_directive", "feed_ranking", "forget_request"),
    *("personal_reply", "post_alert", "reversal", "short_term_intent"),
)
RECALL_TYPES = ("corrected_fact", "cross_platform", "fact_recall", "plan_change")


def memory_tasks(release: Release, split: str | None = None, users: int | None = None) -> TaskSet:
    """The tasks on tastes and on chats, which a reader with no model can answer from a good memory."""
    available = set(select_tasks(release).tasks["type"])
    if not (types := [name for name in (*PREFERENCE_TYPES, *RECALL_TYPES) if name in available]):
        raise InputError("This release has no tasks on tastes or on chats. Build it from more rows for each user.")
    return with_topic_labels(select_tasks(release, types, split, users))


def with_topic_labels(task_set: TaskSet) -> TaskSet:
    """Puts each topic's label in place of its description. A study then measures the memory, and not the reader.

    Tasks whose options differ in more than their topics are left out.
    """
    task_set = replace(
        task_set, tasks=task_set.tasks.filter(pl.col("topic_ids").list.n_unique() == pl.col("topic_ids").list.len())
    )
    labels = dict(task_set.release.polars("topics").select("topic_id", "label").rows())
    prompts, options = [], []
    for prompt, listed, topic_ids in task_set.tasks.select("prompt", "options", "topic_ids").rows():
        named = [labels[topic_id] for topic_id in topic_ids]
        prompts.append(f'Just out: something on "{named[0]}". Tell the user?' if len(named) == 1 else prompt)
        options.append([f"Try {label}." for label in named] if len(named) > 1 else listed)
    tasks = task_set.tasks.with_columns(prompt=pl.Series(prompts), options=pl.Series(options, dtype=pl.List(pl.String)))
    return replace(task_set, tasks=tasks)
