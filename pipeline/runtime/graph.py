"""The Beam graph, the same on every runner. Its elements are part numbers; rows travel through files."""

from collections.abc import Iterator
from dataclasses import dataclass

import apache_beam as beam

from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import STAGES
from personaworlds.storage.location import Location

BY_NAME = {stage.name: stage for stage in STAGES}


def build_graph(pipeline: beam.Pipeline, folder: Location) -> None:
    done = pipeline | "start" >> beam.Create([0])
    for stage in STAGES:
        done = done | stage.name >> RunStage(stage.name, folder)


@dataclass(eq=False)
class RunStage(beam.PTransform):
    """Waits for the stage before, spreads this one's parts over the workers, and concludes. Twin of `Stage.run`."""

    stage: str
    folder: Location

    def expand(self, previous: beam.PCollection) -> beam.PCollection:
        return (
            previous
            | "list parts" >> beam.FlatMap(_list_parts, self.stage, self.folder)
            | "spread" >> beam.GroupByKey()
            | "work" >> beam.Map(_run_part, self.stage, self.folder)
            | "wait" >> beam.GroupByKey()
            | "conclude" >> beam.Map(_conclude, self.stage, self.folder)
        )


def _list_parts(_: object, stage: str, folder: Location) -> Iterator[tuple[int, int]]:
    yield from ((part, 0) for part in range(BY_NAME[stage].parts(Job.load(folder))))


def _run_part(element: tuple[int, object], stage: str, folder: Location) -> tuple[int, int]:
    BY_NAME[stage].run_part(Job.load(folder), element[0])
    return 0, element[0]


def _conclude(_: object, stage: str, folder: Location) -> int:
    BY_NAME[stage].run_conclusion(Job.load(folder))
    return 0
