"""One build, as its workers see it. All that they need is in the run's folder; the Beam graph holds only its path."""

import json
import pickle
from dataclasses import dataclass
from typing import Any

from personaworlds.pipeline.inputs import InputPlan
from personaworlds.pipeline.runtime.spill import Spill
from personaworlds.pipeline.workdir.keys import KeySource
from personaworlds.pipeline.workdir.tombstones import Tombstones
from personaworlds.schemas.settings import Settings
from personaworlds.storage.location import Location

Facts = dict[str, Any]

# Rows are spilled before their number is known, so into as many buckets as there can be shards.
MAX_SHARDS = 256


@dataclass(frozen=True)
class Job:
    folder: Location
    work: Location
    settings: Settings
    plan: InputPlan
    key: KeySource
    tombstones: Tombstones
    taxonomy: str | None
    topics_from: Location | None

    def save(self) -> None:
        (self.folder / "job.pickle").write_bytes(pickle.dumps(self))

    @staticmethod
    def load(folder: Location) -> "Job":
        job: Job = pickle.loads((folder / "job.pickle").read_bytes())
        return job

    @property
    def release(self) -> Location:
        """Where the release takes shape, until it has passed its checks."""
        return self.folder / "release"

    @property
    def embedder(self) -> Location:
        return self.folder / "embedder"

    @property
    def buckets(self) -> int:
        return self.settings.output.shards or MAX_SHARDS

    @property
    def shards(self) -> int:
        return int(self.facts("tidy")["shards"])

    def spill(self, name: str) -> Spill:
        return Spill(self.folder / "spill" / name)

    def facts_file(self, stage: str) -> Location:
        return self.folder / "facts" / f"{stage}.json"

    def facts(self, stage: str) -> Facts:
        """What an earlier stage concluded."""
        facts: Facts = json.loads(self.facts_file(stage).read_bytes())
        return facts
