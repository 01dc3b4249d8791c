"""Each shard's files are read back and checked, and the privacy report is taken from what they hold."""

from dataclasses import asdict

import polars as pl

from personaworlds.pipeline.config import publishable
from personaworlds.pipeline.release.validation.scope import Scope
from personaworlds.pipeline.release.validation.shard import inspect_shard
from personaworlds.pipeline.runtime.job import Facts, Job
from personaworlds.pipeline.runtime.stage import tally
from personaworlds.pipeline.stages.worlds import observed
from personaworlds.schemas.tables import TABLES
from personaworlds.transforms import privacy


def scope_of(job: Job) -> Scope:
    return Scope(job.shards, publishable(job.settings), job.facts("tidy")["dates_only"], TABLES)


def inspect(job: Job, part: int) -> Facts:
    findings, tables = inspect_shard(job.release, part, scope_of(job))
    if "schemas" in findings.offenders:
        return {"findings": asdict(findings), "redactions": {}}
    events = observed(tables["events"].select("user_id", "item_id", "ts", "origin"))
    items, messages = (observed(tables[name].select("text", "origin")) for name in ("items", "messages"))
    job.spill("matches").write(part, privacy.match_probes(events, job.spill("cohort").read("probes")))
    redactions = privacy.count_redactions(pl.concat([items["text"], messages["text"]]))
    return {"findings": asdict(findings), "redactions": redactions}


def merge(job: Job, receipts: list[Facts]) -> Facts:
    findings = [receipt["findings"] for receipt in receipts]
    if any("schemas" in shard["offenders"] for shard in findings):
        return {"findings": findings, "privacy": {}}
    uniqueness = privacy.uniqueness(job.spill("matches").gather())
    return {"findings": findings, "privacy": {"redactions": tally(receipts, "redactions"), "uniqueness": uniqueness}}
