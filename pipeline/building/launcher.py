"""A build that this process sees through: it plans the input, prepares the job, runs the stages and publishes."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from personaworlds.console import counted, say
from personaworlds.pipeline.building.conclusion import already_published, conclude
from personaworlds.pipeline.building.log_reading import listing_all_missing
from personaworlds.pipeline.building.model_usage import cost_estimate
from personaworlds.pipeline.building.own_output import plan_without_own_output
from personaworlds.pipeline.building.prepare import check_before_writing, prepare_job, start_run
from personaworlds.pipeline.building.request import Request
from personaworlds.pipeline.inputs import Input, InputPlan
from personaworlds.pipeline.inputs.presets import with_implied
from personaworlds.pipeline.release.publishing.publish import PublishResult, update_latest
from personaworlds.pipeline.release.validation import gx_process
from personaworlds.pipeline.runtime.affinity import on_one_core
from personaworlds.pipeline.runtime.driver import RunOptions
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.runtime.supervisor import default_workers, run_graph, run_in_process
from personaworlds.pipeline.stages import stages_for
from personaworlds.pipeline.workdir.folders import Folders
from personaworlds.pipeline.workdir.layout import RUNS
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings import Settings
from personaworlds.storage.location import Location

LOCAL_RUNNERS = ("local", "direct", "directrunner", "fnapirunner")
# Starting Beam would double the time of a build with less input than this.
MIN_BYTES_FOR_BEAM = 2**19
# Worker processes take seconds to start, which only an input of about this size repays.
MIN_BYTES_FOR_PROCESSES = 32 * 2**20
# A smaller input seldom gives a release whose distributions are checked.
MIN_BYTES_TO_LOAD_AHEAD = 10_000
# Beam's local runner keeps a shuffle in memory, where the rows take about a third of their size as text.
MAX_BYTES_TO_SHUFFLE_LOCALLY = 4 * 2**30


@dataclass(frozen=True)
class Execution:
    """The flags of `personaworlds build` that say where and how its stages run."""

    runner: str = "local"
    workers: int | None = None
    beam_args: tuple[str, ...] = ()
    fresh: bool = False
    owns_process: bool = False
    """Whether no other program shares this process, so that the build may choose its cores."""

    @property
    def cluster(self) -> str | None:
        return None if self.runner.lower() in LOCAL_RUNNERS else self.runner


@dataclass(frozen=True)
class Launcher:
    """A build whose arguments have been checked and whose input has been planned. `Launcher.of` makes it."""

    inputs: Sequence[Input]
    items: Input | None
    settings: Settings
    plan: InputPlan
    request: Request
    execution: Execution

    @classmethod
    def of(
        cls, inputs: Sequence[Input], items: Input | None, settings: Settings, request: Request, execution: Execution
    ) -> "Launcher":
        folders = request.folders
        if execution.cluster:
            _check_cluster([*inputs, items, settings.topics.from_], settings, folders, execution)
        with listing_all_missing(inputs, items, settings, [folders.out, folders.work]):
            plan = plan_without_own_output(inputs, items, settings, [folders.out, folders.work])
        for note in plan.notes:
            say(note)
        request.require_room()
        return cls(inputs, items, with_implied(settings, plan.preset), plan, request, execution)

    def dry_run(self) -> str:
        """Makes the checks that need no writing, and says what `run` would do."""
        folders, settings = self.request.folders, self.settings
        if folders.out.is_local and folders.work.is_local:  # A store is tested by writing.
            self.request.require_writable(settings)
        check_before_writing(settings, self.request, local=not self.execution.cluster)
        size = f"{self.plan.n_bytes / 1e6:,.1f} MB in {counted(len(self.plan.splits), 'split')}"
        lines = [f"Would read {size} and publish to {folders.out}. Nothing was written."]
        return "\n".join([*lines, *([cost_estimate(settings, folders)] if settings.writer.model else [])])

    def run(self) -> PublishResult:
        request, folders, how = self.request, self.request.folders, self.execution
        request.require_writable(self.settings)
        with folders.locked():
            job, embedder = prepare_job(self.settings, self.plan.fingerprint, request, not how.cluster, how.fresh)
            job = replace(job, inputs=self.plan, shuffles=self._shuffles())
            outcome = None if how.fresh else already_published(job, request)
            if outcome is None:
                start_run(job, folders, resume=not how.fresh)
                job.put_embedder(embedder, for_workers=self._needs_beam())
                self._run_stages(job)
                outcome = conclude(job, embedder, request)
            else:
                update_latest(folders.out)
            RUNS.at(folders.runs).delete_with_folder()
        return outcome

    def _shuffles(self) -> bool:
        fits_memory = self.plan.text_bytes <= MAX_BYTES_TO_SHUFFLE_LOCALLY
        return bool(self.execution.cluster) or (not self.request.folders.work.is_local and fits_memory)

    def _needs_beam(self) -> bool:
        is_asked_for = self.execution.runner != "local" or bool(self.execution.beam_args)
        return is_asked_for or self._shuffles() or self.plan.n_bytes >= MIN_BYTES_FOR_BEAM

    def _run_stages(self, job: Job) -> None:
        folders, how = self.request.folders, self.execution
        workers = how.workers if how.cluster else how.workers or default_workers()
        processes = not how.cluster and workers != 1 and self.plan.text_bytes > MIN_BYTES_FOR_PROCESSES
        run = RunOptions(
            stages_for(job.settings), job.folder, folders.out, workers, processes, how.cluster, how.beam_args
        )
        # It loads beside the stages. A long build's would have ended by the time it is needed.
        if self.plan.n_bytes > MIN_BYTES_TO_LOAD_AHEAD and not processes and not how.cluster:
            gx_process.preload()
        with listing_all_missing(self.inputs, self.items, self.settings, [folders.out, folders.work]):
            if self._needs_beam():
                run_graph(job, run)
            else:
                with on_one_core() if how.owns_process else nullcontext():
                    run_in_process(job, run.stages)


def _check_cluster(read: Sequence[Input | None], settings: Settings, folders: Folders, execution: Execution) -> None:
    from personaworlds.pipeline.remote import remote_options

    if any(place and not isinstance(place, str) for place in read):
        raise InputError(
            f"A table lives in this process, where the workers of runner={execution.runner!r} cannot read it. Write "
            "it to Parquet and give the path, or use personaworlds.BuildWorlds in a pipeline of your own."
        )
    places = [Location.of(place) for place in read if place and isinstance(place, str)]
    how = execution
    remote_options(how.runner, how.beam_args, how.workers, folders.out, folders.work, settings, places)
