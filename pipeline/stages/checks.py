"""Reads each shard's files back and checks them, and takes the privacy report from what they hold."""

from typing import NamedTuple

import polars as pl

from personaworlds.pipeline.config import publishable
from personaworlds.pipeline.release.validation.lookup import rows_of_cited
from personaworlds.pipeline.release.validation.scope import Scope
from personaworlds.pipeline.release.validation.shard import ShardResult, check_shard
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data
from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms.privacy.linkability import match_probes, uniqueness
from personaworlds.transforms.text.placeholders import count_redactions


class ChecksPart(NamedTuple):
    result: ShardResult
    redactions: dict[str, int]


def scope_of(job: Job) -> Scope:
    tidy = job.get(data.TidyStats)
    return Scope(tidy.shards, publishable(job.settings), tidy.dates_only, TABLES)


def n_lookups(job: Job) -> int:
    return data.n_shards(job) if data.n_shards(job) > 1 else 0


def look_up(job: Job, part: int) -> None:
    shards = data.n_shards(job)
    cited = job.gather(data.CITED_ITEMS, part, shards)
    for name, rows in rows_of_cited(job.release, part, scope_of(job), cited).items():
        job.write(data.LOOKED_UP[name], part, rows, shards)


def process(job: Job, part: int) -> ChecksPart:
    spills = data.LOOKED_UP if n_lookups(job) else {}
    others = {name: job.gather(spill, part, data.n_shards(job)) for name, spill in spills.items()}
    result, tables = check_shard(job.release, part, scope_of(job), others)
    if "schemas" in result.offenders:
        return ChecksPart(result, {})
    events = tables["events"].select("user_id", "item_id", "ts", "origin").filter(origin=Origin.OBSERVED)
    texts = pl.concat(tables[name].select("text", "origin") for name in ("items", "messages"))
    job.write(data.PROBE_MATCHES, part, match_probes(events, job.get(data.WorldStats).probes))
    return ChecksPart(result, count_redactions(texts.filter(origin=Origin.OBSERVED)["text"]))


def finalize(job: Job, parts: list[ChecksPart]) -> None:
    results, report = [part.result for part in parts], {}
    if not any("schemas" in result.offenders for result in results):
        matches = job.gather(data.PROBE_MATCHES)
        report = {"redactions": data.sum_counts(part.redactions for part in parts), "uniqueness": uniqueness(matches)}
    job.put(data.CheckStats(results, report))
