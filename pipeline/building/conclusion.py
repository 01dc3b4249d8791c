"""What follows the last stage: warnings about the log, the verdict of the checks, and publication."""

import json
from typing import Any

from personaworlds.console import counted, say, warn
from personaworlds.pipeline.building.log_reading import date_range, warn_of_markers, warn_of_odd_dates
from personaworlds.pipeline.building.manifest import checked_draft
from personaworlds.pipeline.building.model_usage import warn_of_shortfalls
from personaworlds.pipeline.building.request import Request
from personaworlds.pipeline.config import publishable
from personaworlds.pipeline.release.build_warnings import textless_warning
from personaworlds.pipeline.release.coverage import language_warning
from personaworlds.pipeline.release.publishing.mending import is_whole
from personaworlds.pipeline.release.publishing.publish import PublishResult, publish
from personaworlds.pipeline.release.publishing.staging import stage_for_review
from personaworlds.pipeline.release.versions import newest
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data
from personaworlds.pipeline.workdir.folders import BAD_ROWS_FILE, LAST_RUN_FILE, Folders
from personaworlds.pipeline.workdir.layout import WORK
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import require_writable
from personaworlds.transforms.topics import Embedder


def conclude(job: Job, embedder: Embedder, request: Request) -> PublishResult:
    """Publishes or stages a finished run, if it passes its checks. Hold the lock."""
    _report_gaps(job)
    warn_of_shortfalls(job)
    draft, folders = checked_draft(job, embedder), request.folders
    if request.stage:
        outcome = stage_for_review(draft, folders, request.version)
    else:
        outcome = publish(draft, folders.out, request.version)
    # A rerun must send the model's failed calls again.
    has_failed_calls = draft.manifest.writer and draft.manifest.writer.uncached_calls
    if outcome.release.folder != folders.staged and not has_failed_calls:
        WORK.at(folders.work).write(LAST_RUN_FILE, _run_record(job, outcome), "--work")
    return outcome


def already_published(job: Job, request: Request) -> PublishResult | None:
    """The newest version, if a run with this job's fingerprint and settings made it and it is still whole."""
    last, last_run = newest(request.folders.out), request.folders.work / LAST_RUN_FILE
    if last is None or not last_run.exists() or (request.version and str(request.version) != last.manifest.version):
        return None
    outcome = PublishResult(last, is_new=False)
    if last_run.read_bytes() != _run_record(job, outcome):
        return None
    if not is_whole(last):
        require_writable(last.folder)
        say(f"Version {last.manifest.version} has a missing or damaged file, so it is built again.")
        return None
    return outcome


def published_by(run: Location, request: Request) -> PublishResult | None:
    """The newest version, if the run with this folder has published it."""
    last, last_run = newest(request.folders.out), request.folders.work / LAST_RUN_FILE
    is_ours = last_run.exists() and json.loads(last_run.read_bytes())["run"] == run.name
    return PublishResult(last, is_new=False) if last and is_ours else None


def as_record(outcome: PublishResult, folders: Folders) -> dict[str, Any]:
    """How a build ended, for a program."""
    manifest, staged = outcome.release.manifest, outcome.release.folder == folders.staged
    return {
        "published": outcome.is_new and not staged,
        "staged": staged,
        "version": manifest.version,
        "path": str(outcome.release.folder),
        "counts": manifest.counts.model_dump(mode="json") | {"claims": manifest.tables["claims"].rows},
    }


def _report_gaps(job: Job) -> None:
    read = job.get(data.IngestStats)
    say(f"The log runs from {date_range(*read.span)}.")
    warn_of_odd_dates(*read.span)
    warn_of_markers(read.marked_rows)
    if read.bad_rows:
        warn(f"{counted(read.bad_rows, 'row')} could not be read; see {job.work / BAD_ROWS_FILE}.")
    for warning in job.get(data.UnusedOverrides).warnings:
        warn(f"{job.settings.topics.overrides}, {warning}.")
    items = job.get(data.ItemStats)
    for gap in filter(None, (textless_warning(items.without_text, items.items), language_warning(items.languages))):
        warn(gap)


def _run_record(job: Job, outcome: PublishResult) -> bytes:
    manifest = outcome.release.manifest
    record = {"run": job.folder.name, "settings": publishable(job.settings, job.plan.expressions)}
    return json.dumps(record | {"version": manifest.version, "created_at": manifest.created_at}).encode()
