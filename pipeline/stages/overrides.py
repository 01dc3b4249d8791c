"""Applies `topics.overrides` to the topics, at the end of the learn stage."""

import polars as pl

from personaworlds.pipeline.release import parquet
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data
from personaworlds.schemas.tables.topic_overrides import TOPIC_OVERRIDES
from personaworlds.transforms.topics.overrides import override_topics
from personaworlds.transforms.topics.removed_names import require_no_removed_name


def with_overrides(job: Job, tables: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """The model's tables as the owner wants them. Writes the `topic_overrides` table, and the warnings."""
    earlier = None
    if job.topics_from and (job.topics_from / TOPIC_OVERRIDES.file(0)).exists():
        earlier = parquet.read_part(job.topics_from, TOPIC_OVERRIDES, 0)
    topics, record, warnings = override_topics(job.overrides, tables["topics"], earlier)
    if job.topics_from:
        require_no_removed_name(
            tables | {"topics": topics, TOPIC_OVERRIDES.name: record}, job.settings.privacy.remove_names
        )
    job.write_table(TOPIC_OVERRIDES, 0, record)
    job.put(data.UnusedOverrides(warnings))
    return tables | {"topics": topics}
