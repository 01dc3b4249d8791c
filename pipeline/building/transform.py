"""`personaworlds.BuildWorlds`: the whole build inside somebody else's Beam pipeline."""

import os
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import apache_beam as beam

from personaworlds.console import say
from personaworlds.pipeline.building.conclusion import as_record, conclude, published_by
from personaworlds.pipeline.building.function import Path, typed_errors
from personaworlds.pipeline.building.log_reading import listing_all_missing
from personaworlds.pipeline.building.prepare import prepare_job, start_run
from personaworlds.pipeline.building.request import Request
from personaworlds.pipeline.config import settings_from_python
from personaworlds.pipeline.inputs import InputPlan, plan_inputs
from personaworlds.pipeline.inputs.files import File
from personaworlds.pipeline.inputs.presets import with_implied
from personaworlds.pipeline.inputs.splits import Piece
from personaworlds.pipeline.release.publishing.publish import PublishResult
from personaworlds.pipeline.release.versions import Version, used_versions
from personaworlds.pipeline.runtime.graph import RESULTS, ROWS, Run, finish_stage, outputs, run_stages
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.runtime.row_batches import Batch, RowSample, SampleRows, ToJsonLines
from personaworlds.pipeline.runtime.stage import Stage
from personaworlds.pipeline.stages import stages_for
from personaworlds.pipeline.workdir.folders import Folders
from personaworlds.pipeline.workdir.layout import RUNS
from personaworlds.pipeline.workdir.tombstones import Tombstones
from personaworlds.schemas.errors import Failure, InputError
from personaworlds.schemas.settings import Settings

LOG, CATALOGUE, ITEM_SPLIT = "A batch of the rows", "A batch of the items", "the number of a split"
# Their workers are on this machine, so a key may be made up in a local work folder.
LOCAL_RUNNERS = ("SwitchingDirectRunner", "BundleBasedDirectRunner", "FnApiRunner", "PrismRunner")


@dataclass(eq=False)
class BuildWorlds(beam.PTransform):
    """Builds, checks and publishes a release from a bounded `PCollection` of rows.

    A row is a dict, a named tuple or a `beam.Row`. `items` is a second such collection, or a path. The keywords are
    those of `personaworlds.build`. The result has one element, a dict that says what was published.

    Applying it checks the arguments, and puts the settings and the embedder in the work folder. All else happens in the
    job, so the launcher may exit once that is submitted. Apply it anew for each job.
    """

    out: Path
    items: Any = field(default=None, kw_only=True)
    settings: Mapping[str, Any] | None = field(default=None, kw_only=True)
    config: Path | None = field(default=None, kw_only=True)
    work: Path | None = field(default=None, kw_only=True)
    version: str | None = field(default=None, kw_only=True)
    stage: bool = field(default=False, kw_only=True)
    continue_: bool = field(default=False, kw_only=True)
    allow_shrink: bool = field(default=False, kw_only=True)
    allow_new_key: bool = field(default=False, kw_only=True)
    allow_new_embedder: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        super().__init__()

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        with typed_errors():
            job, request = self._prepare(rows)
        run, (ingest, *later) = Run.of(job.folder), stages_for(job.settings)
        batches = [rows | "batch rows" >> ToJsonLines(LOG)]
        if isinstance(self.items, beam.PCollection):
            batches.append(self.items | "batch items" >> ToJsonLines(CATALOGUE))
            items = beam.pvalue.AsSingleton(batches[1] | "sample items" >> SampleRows())
        else:
            items = self.items and os.fspath(self.items)
        versions = used_versions(request.folders.out)

        planned = batches[0] | "sample rows" >> SampleRows() | "plan" >> beam.Map(_plan, items, run)
        if isinstance(items, str):
            batches.append(planned | "list splits" >> beam.FlatMap(_item_splits) | "spread" >> beam.Reshuffle())
        # Flink's fuser refuses a `Flatten` of these before the step that reads them.
        parts = [
            each
            | label >> beam.FlatMap(_ingest, ingest, run, beam.pvalue.AsList(planned)).with_outputs(ROWS, main=RESULTS)
            for label, each in zip(("ingest rows", "ingest items"), batches, strict=False)
        ]
        ingested = finish_stage(parts, ingest, run, shuffles=True)
        done = run_stages(ingested, later, run, shuffles=True)
        # A retry of the last step must not repeat the one before it, whose files it deletes.
        return done | "checkpoint" >> beam.Reshuffle() | "publish" >> beam.Map(_publish, run, request, versions)

    def _prepare(self, rows: beam.PCollection) -> tuple[Job, Request]:
        if not isinstance(self.items, beam.PCollection | str | os.PathLike | None):
            raise InputError(f"items should be a PCollection or a path, not {type(self.items).__name__}.")
        if not all(each.is_bounded for each in (rows, self.items) if isinstance(each, beam.PCollection)):
            raise InputError("A build is a batch job, and this PCollection is unbounded. Read a bounded source.")
        settings = settings_from_python(self.config, self.settings)
        settings = with_implied(settings, settings.input.preset)
        folders, version = Folders.of(self.out, self.work), Version.parse_optional(self.version)
        flags = (self.stage, self.allow_new_key, self.allow_new_embedder, self.continue_, self.allow_shrink)
        request = Request(folders, version, *flags)
        request.require_room()
        request.require_writable(settings)
        with folders.locked():
            local = type(rows.pipeline.runner).__name__ in LOCAL_RUNNERS
            # The rows are not known yet, so no earlier run is resumed.
            job, embedder = prepare_job(settings, uuid.uuid4().hex, request, local)
            job = replace(job, shuffles=True)
            start_run(job, folders, resume=False)
            job.put_embedder(embedder, for_workers=True)
        return job, request


def _plan(rows: RowSample, items: RowSample | str | None, run: Run) -> int:
    """Decides how the rows are read, and saves the job with that plan. Returns the catalogue's number of splits."""
    fingerprint = repr([(each.n_bytes, each.checksum) for each in (rows, items) if isinstance(each, RowSample)])
    with typed_errors():
        job = _prepared_job(run)
        if job.inputs is None:
            job = replace(job, inputs=replace(_plan_from_samples(rows, items, job.settings), fingerprint=fingerprint))
            job.save()
    # The runner may repeat this step, and a pipeline may be run again after a failure.
    if job.plan.fingerprint != fingerprint:
        raise InputError("This pipeline was started before, with other rows. Apply BuildWorlds anew.")
    return len(job.plan.item_splits)


def _prepared_job(run: Run) -> Job:
    if not Job.is_saved(run.folder):
        raise InputError(
            f"{run.folder} is gone: this pipeline has run already, or another build took its place, or the workers "
            "do not see the launcher's work folder. Apply BuildWorlds anew, with a folder that all can reach."
        )
    return Job.load(run.folder)


def _plan_from_samples(rows: RowSample, items: RowSample | str | None, settings: Settings) -> InputPlan:
    for name, sample in (("rows", rows), ("items", items)):
        if isinstance(sample, RowSample) and not sample.n_bytes:
            raise InputError(f"The PCollection of {name} is empty. Check its source.")
    files = [File.of(LOG, number, batch) for number, batch in enumerate(rows.batches)]
    catalogue = File.of(CATALOGUE, 0, b"".join(items.batches)) if isinstance(items, RowSample) else items
    with listing_all_missing(files, catalogue, settings):
        plan = plan_inputs(files, catalogue, settings)
    for note in plan.notes:
        say(note)
    # The plan is saved, so it keeps a name for the log and none of its rows.
    return replace(
        plan,
        splits=((Piece(File.of("The PCollection", 0, b"")),),),
        item_splits=plan.item_splits if isinstance(items, str) else (),
        text_bytes=rows.n_bytes,
    )


def _item_splits(n_splits: int) -> Iterator[Batch]:
    return ((ITEM_SPLIT, str(number).encode()) for number in range(n_splits))


def _ingest(part: Batch, stage: Stage, run: Run, _planned: object) -> Iterator[Any]:
    """Runs the stage on a plan with one split: a batch, or a split of the catalogue's files."""
    (name, content), plan = part, run.job.plan
    split = plan.item_splits[int(content)] if name == ITEM_SPLIT else (Piece(File.of(name, 0, content)),)
    is_log = name == LOG
    plan = replace(plan, splits=(split,) * is_log, item_splits=(split,) * (not is_log))
    return outputs(stage.run_part(replace(run.job, inputs=plan), 0, resumable=False))


def _publish(_: object, run: Run, request: Request, versions: list[Version]) -> dict[str, Any]:
    """It may run twice, as any step may. So the run's folder goes only once a record names its version."""
    folders = request.folders
    with typed_errors(), folders.locked():
        if (outcome := published_by(run.folder, request)) is None:
            job = run.job
            if Tombstones.load(folders.work, at_least=0).marks != job.tombstones.marks:
                raise Failure("Users were forgotten while this job ran, so nothing was published. Run it again.")
            if request.continue_ and used_versions(folders.out) != versions:
                raise Failure(f"Another version appeared in {folders.out} while this job ran. Run it again.")
            outcome = conclude(job, job.get_embedder(), request)
        if published_by(run.folder, request):
            RUNS.at(folders.runs).delete_with_folder(lambda path: path.startswith(run.folder.name))
    is_new = Version.parse(outcome.release.manifest.version) not in versions
    return as_record(PublishResult(outcome.release, is_new), folders)
