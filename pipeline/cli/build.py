"""`personaworlds build`: prepare the job, run its stages, check the result, and publish it."""

import json
import pickle
from argparse import ArgumentParser, Namespace

from personaworlds.console import counted, say, warn
from personaworlds.pipeline.cli.build_model_usage import cost_estimate, warn_of_shortfalls
from personaworlds.pipeline.cli.flags import add_work, positive
from personaworlds.pipeline.cli.log_reading import (
    add_log_flags,
    date_range,
    listing_all_missing,
    warn_of_markers,
    warn_of_odd_dates,
)
from personaworlds.pipeline.cli.own_output import plan_without_own_output
from personaworlds.pipeline.cli.release_summary import announce
from personaworlds.pipeline.config import load_settings, publishable
from personaworlds.pipeline.inputs.presets import with_implied
from personaworlds.pipeline.release.layout import OUT
from personaworlds.pipeline.release.publishing.mending import is_whole
from personaworlds.pipeline.release.publishing.publish import PublishResult, publish, require_usable, update_latest
from personaworlds.pipeline.release.publishing.staging import require_room_to_stage, stage_for_review
from personaworlds.pipeline.release.validation.distributions import loading_ahead
from personaworlds.pipeline.release.versions import Version, newest
from personaworlds.pipeline.runtime.driver import RunOptions
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.runtime.supervisor import default_workers, run_graph
from personaworlds.pipeline.stages import data, stages_for
from personaworlds.pipeline.stages.manifest import checked_draft
from personaworlds.pipeline.stages.prepare import check_before_writing, prepare_job
from personaworlds.pipeline.workdir.folders import BAD_ROWS_FILE, LAST_RUN_FILE, Folders
from personaworlds.pipeline.workdir.layout import RUNS, WORK
from personaworlds.reader.release import LATEST
from personaworlds.schemas.settings import Settings
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import require_writable
from personaworlds.transforms.topics import Embedder

LOCAL_RUNNERS = ("local", "direct", "directrunner", "fnapirunner")
# Worker processes take seconds to start, which only an input of about this size repays.
MIN_BYTES_FOR_PROCESSES = 32 * 2**20
# A smaller input seldom gives a release whose distributions are checked.
MIN_BYTES_TO_LOAD_AHEAD = 200_000


def add_flags(command: ArgumentParser) -> None:
    flag = command.add_argument
    command.epilog = "Whatever follows -- goes to Beam."
    add_log_flags(command)
    flag("--out", required=True, metavar="DIR", help="the folder of versions; all of it may be published")
    add_work(command)
    flag("--version", metavar="X.Y.Z", help="name the version (default: it follows the data)")
    flag("--continue", dest="continue_", action="store_true", help="carry on the latest version's people and topics")
    flag("--allow-shrink", action="store_true", help="accept a log that lacks many of the last version's users or rows")
    flag("--stage", action="store_true", help="stop before publishing, in the work folder")
    flag("--fresh", action="store_true", help="read the input again, even if it looks unchanged; resume nothing")
    flag("--dry-run", action="store_true", help="say what would be done, and write nothing")
    flag("--workers", type=positive, metavar="N", help="default: one per core, with 2 GB for each")
    flag(
        "--runner", default="local", metavar="NAME", help="local (default), flink, dataflow, or Beam's name for another"
    )
    flag("--allow-new-key", action="store_true", help="accept a key other than the last version's")
    flag("--allow-new-embedder", action="store_true", help="accept an embedder other than the last version's")


def run(arguments: Namespace) -> None:
    settings = load_settings(arguments.config, arguments.set)
    folders = Folders.of(arguments.out, arguments.work)
    named = Version.parse(arguments.version) if arguments.version is not None else None
    runner = None if arguments.runner.lower() in LOCAL_RUNNERS else arguments.runner
    local, allow_new_key = runner is None, arguments.allow_new_key
    if runner:
        from personaworlds.pipeline.remote import remote_options

        read = [Location.of(path) for path in (*arguments.inputs, arguments.items, settings.topics.from_) if path]
        remote_options(runner, arguments.beam_args, arguments.workers, folders.out, folders.work, settings, read)
    written_to = [folders.out, folders.work]
    with listing_all_missing(arguments, settings, written_to):
        plan = plan_without_own_output(arguments.inputs, arguments.items, settings, written_to)
    settings = with_implied(settings, plan.preset)
    for note in plan.notes:
        say(note)
    if named:
        require_usable(named, folders.out)
    _require_room(folders, arguments.stage)
    if not arguments.dry_run or (folders.out.is_local and folders.work.is_local):  # A store is tested by writing.
        _require_writable(folders, settings, arguments.stage)
    if arguments.dry_run:
        check_before_writing(settings, folders, local, allow_new_key, arguments.continue_)
        size = f"{plan.n_bytes / 1e6:,.1f} MB in {counted(len(plan.splits), 'split')}"
        print(f"Would read {size} and publish to {folders.out}. Nothing was written.")
        if settings.writer.model:
            print(cost_estimate(settings, folders))
        return

    with folders.locked():
        job, embedder = prepare_job(
            *(settings, plan, folders, local, allow_new_key, arguments.allow_new_embedder),
            continue_=arguments.continue_,
            allow_shrink=arguments.allow_shrink,
            fresh=arguments.fresh,
        )
        outcome = None if arguments.fresh else _already_published(job, folders, named)
        if outcome is None:
            if settings.writer.model:
                say(cost_estimate(settings, folders))
            _start_run(job, embedder, folders, resume=not arguments.fresh)
            is_large = plan.n_bytes > MIN_BYTES_TO_LOAD_AHEAD
            with listing_all_missing(arguments, settings, written_to), loading_ahead(wanted=is_large):
                run_graph(job, _run_options(job, folders, runner, arguments))
            _report_gaps(job)
            warn_of_shortfalls(job)
            draft = checked_draft(job, embedder)
            outcome = stage_for_review(draft, folders, named) if arguments.stage else publish(draft, folders.out, named)
            # A rerun must send the model's failed calls again.
            if outcome.release.folder != folders.staged and not (
                draft.manifest.writer and draft.manifest.writer.uncached_calls
            ):
                WORK.at(folders.work).write(LAST_RUN_FILE, _run_record(job, outcome), "--work")
        else:
            update_latest(folders.out)
        RUNS.at(folders.runs).delete_with_folder()
    announce(outcome, folders, arguments.work)


def _require_room(folders: Folders, stage: bool) -> None:
    """Fails if a file of the user's has a name that the build needs."""
    OUT.at(folders.out).require_room([LATEST])
    WORK.at(folders.work).require_room([BAD_ROWS_FILE, LAST_RUN_FILE], "--work")
    if stage:
        require_room_to_stage(folders)


def _require_writable(folders: Folders, settings: Settings, stage: bool) -> None:
    folders.require_writable(out=not stage)
    if settings.writer.model and folders.replies.is_local:
        require_writable(folders.replies, "--work")


def _start_run(job: Job, embedder: Embedder, folders: Folders, resume: bool) -> None:
    """Deletes the unfinished runs, but for this one if it is resumed, and saves what the workers need."""
    RUNS.at(folders.runs).delete(lambda path: not (resume and path.startswith(job.folder.name)))
    job.embedder.write_bytes(pickle.dumps(embedder))
    job.save()


def _run_options(job: Job, folders: Folders, runner: str | None, arguments: Namespace) -> RunOptions:
    workers = arguments.workers if runner else arguments.workers or default_workers()
    processes = runner is None and workers > 1 and job.plan.n_bytes > MIN_BYTES_FOR_PROCESSES
    return RunOptions(
        stages_for(job.settings), job.folder, folders.out, workers, processes, runner, tuple(arguments.beam_args)
    )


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
    if items.without_text:
        warn(f"{items.without_text:,} of {items.items:,} items have no text, so they support no interest.")


def _already_published(job: Job, folders: Folders, named: Version | None) -> PublishResult | None:
    """The newest version, if a run with this job's fingerprint and settings made it and it is still whole."""
    last, last_run = newest(folders.out), folders.work / LAST_RUN_FILE
    if last is None or not last_run.exists() or (named and str(named) != last.manifest.version):
        return None
    outcome = PublishResult(last, is_new=False)
    if last_run.read_bytes() != _run_record(job, outcome):
        return None
    if not is_whole(last):
        require_writable(last.folder)
        say(f"Version {last.manifest.version} has a missing or damaged file, so it is built again.")
        return None
    return outcome


def _run_record(job: Job, outcome: PublishResult) -> bytes:
    manifest = outcome.release.manifest
    record = {"run": job.folder.name, "settings": publishable(job.settings, job.plan.expressions)}
    return json.dumps(record | {"version": manifest.version, "created_at": manifest.created_at}).encode()
