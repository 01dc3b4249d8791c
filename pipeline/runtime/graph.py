"""The Beam graph, the same on every runner. Its elements are part numbers, and Arrow batches keyed by bucket."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import apache_beam as beam
from apache_beam.metrics import Metrics
from apache_beam.pvalue import DoOutputsTuple

from personaworlds.pipeline.runtime.derived_data import keep_on_disk
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.runtime.spill import Bucket, BucketRows, write_shuffled
from personaworlds.pipeline.runtime.stage import PartResult, Stage
from personaworlds.storage.location import Location

COUNTERS = "personaworlds"
ROWS, RESULTS = "rows", "results"
# The key under which everything that `finalize` waits for meets.
FINALIZE = 0
AWAITED = beam.typehints.KV[int, beam.typehints.Any]
BUCKET_ROWS = beam.typehints.KV[beam.typehints.Tuple[str, int, int], bytes]


class Run(NamedTuple):
    """Names a job on the workers, each of which loads it once."""

    folder: Location
    attempt: str

    @classmethod
    def of(cls, folder: Location) -> "Run":
        return cls(folder, uuid.uuid4().hex)

    @property
    def job(self) -> Job:
        return _load(self)


@lru_cache(maxsize=2)
def _load(run: Run) -> Job:
    keep_on_disk()
    return Job.load(run.folder)


def run_stages(start: beam.PCollection, stages: Sequence[Stage], run: Run, shuffles: bool) -> beam.PCollection:
    """Runs the stages in order, once `start` has its one element. So has the result, when they are done."""
    for stage in stages:
        start = start | stage.name >> RunStage(stage, run, shuffles)
    return start


@dataclass(eq=False)
class RunStage(beam.PTransform):
    """`Stage.run` on Beam: waits for the stage before, spreads the parts over the workers, and finishes."""

    stage: Stage
    run: Run
    shuffles: bool

    def expand(self, previous: beam.PCollection) -> beam.PCollection:
        parts = (
            previous
            | "list parts" >> beam.FlatMap(_list_parts, self.stage, self.run)
            | "spread" >> beam.GroupByKey()
            | "process" >> beam.FlatMap(_run_part, self.stage, self.run).with_outputs(ROWS, main=RESULTS)
        )
        return finish_stage([parts], self.stage, self.run, self.shuffles)


def finish_stage(parts: Sequence[DoOutputsTuple], stage: Stage, run: Run, shuffles: bool) -> beam.PCollection:
    """Takes the `outputs` of a stage's parts: shuffles their rows into a file for each bucket, then finalizes."""
    awaited, rows = [each[RESULTS] for each in parts], [each[ROWS] for each in parts]
    for results, batches in zip(awaited, rows, strict=True):
        results.element_type, batches.element_type = AWAITED, BUCKET_ROWS
    if shuffles:
        write = beam.Map(_write_bucket, stage, run).with_output_types(AWAITED)
        awaited.append(_joined(rows, "join rows") | "shuffle" >> beam.GroupByKey() | "write buckets" >> write)
    return _joined(awaited, "join") | "wait" >> beam.GroupByKey() | "finalize" >> beam.Map(_finalize, stage, run)


def _joined(collections: list[beam.PCollection], label: str) -> beam.PCollection:
    return collections[0] if len(collections) == 1 else collections | label >> beam.Flatten()


def outputs(messages: Iterable[BucketRows | PartResult]) -> Iterator[Any]:
    """There is always an element for `finalize`, as the next stage waits for it."""
    yield FINALIZE, None
    for message in messages:
        if isinstance(message, BucketRows):
            yield beam.pvalue.TaggedOutput(ROWS, (tuple(message.bucket), message.content))
        else:
            yield FINALIZE, message


def _list_parts(_: object, stage: Stage, run: Run) -> Iterator[tuple[int, bool]]:
    """A stage without parts gets a stand-in."""
    with stage.reporting_failure(run.job):
        n_parts = 0 if stage.is_done(run.job) else stage.n_parts(run.job)
    yield from [(part, True) for part in range(n_parts)] or [(0, False)]


def _run_part(element: tuple[int, Iterable[bool]], stage: Stage, run: Run) -> Iterator[Any]:
    part, is_real = element
    return outputs(stage.run_part(run.job, part) if any(is_real) else ())


def _write_bucket(element: Any, stage: Stage, run: Run) -> Any:
    bucket, contents = element
    with stage.reporting_failure(run.job):
        if not stage.is_done(run.job):  # Otherwise this is a repeat, with only some of the rows.
            write_shuffled(run.job.spill, Bucket(*bucket), contents)
    return FINALIZE, None


def _finalize(element: Any, stage: Stage, run: Run) -> int:
    stage.run_finalize(run.job, [result for result in element[1] if result is not None])
    for name, count in stage.counters(run.job).items() if stage.counters else ():
        Metrics.counter(COUNTERS, name).inc(count)
    return 0
