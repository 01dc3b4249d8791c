"""What each finished stage adds to Beam's counters: the totals that the manifest will have."""

from collections.abc import Mapping

from personaworlds.pipeline.release.validation.results import table_rows
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data


def ingested(job: Job) -> dict[str, int]:
    stats = job.get(data.IngestStats)
    return {"rows_in": stats.rows_in, **_drops(stats.dropped)}


def tidied(job: Job) -> dict[str, int]:
    return _drops(job.get(data.TidyStats).dropped)


def sampled(job: Job) -> dict[str, int]:
    return _drops(job.get(data.RealStats).dropped)


def assigned(job: Job) -> dict[str, int]:
    """Synthetic rows are not rows of the log."""
    return {} if job.settings.privacy.is_synthetic else _drops(job.get(data.DroppedWithItems).dropped)


def written(job: Job) -> dict[str, int]:
    rows = table_rows(job.get(data.CheckStats).shards)
    return {"users": rows["users"], "claims": rows["claims"]}


def _drops(dropped: Mapping[str, int]) -> dict[str, int]:
    return {f"dropped_{reason}": count for reason, count in dropped.items()}
