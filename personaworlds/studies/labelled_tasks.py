"""Tasks that name their topics, for readers that know nothing of the world."""

from dataclasses import replace

import polars as pl

from personaworlds.harness.task_set import TaskSet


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
