"""The Beam graph, the same on every runner. Its elements are part numbers; rows travel through files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import apache_beam as beam

from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.runtime.stage import Stage
from personaworlds.storage.location import Location


def build_graph(pipeline: beam.Pipeline, stages: Sequence[Stage], folder: Location) -> None:
    done = pipeline | "start" >> beam.Create([0])
    for stage in stages:
        done = done | stage.name >> RunStage(stage, folder)


@dataclass(eq=False)
class RunStage(beam.PTransform):
    """`Stage.run` on Beam: waits for the stage before, spreads the parts over the workers, and finalizes."""

    stage: Stage
    folder: Location

    def expand(self, previous: beam.PCollection) -> beam.PCollection:
        return (
            previous
            | "list parts" >> beam.FlatMap(_list_parts, self.stage, self.folder)
            | "spread" >> beam.GroupByKey()
            | "process" >> beam.Map(_run_part, self.stage, self.folder)
            | "wait" >> beam.GroupByKey()
            | "finalize" >> beam.Map(_finalize, self.stage, self.folder)
        )


def _list_parts(_: object, stage: Stage, folder: Location) -> Iterator[tuple[int, int]]:
    yield from ((part, 0) for part in range(stage.n_parts(Job.load(folder))))


def _run_part(element: tuple[int, object], stage: Stage, folder: Location) -> tuple[int, int]:
    stage.run_part(Job.load(folder), element[0])
    return 0, element[0]


def _finalize(_: object, stage: Stage, folder: Location) -> int:
    stage.run_finalize(Job.load(folder))
    return 0
