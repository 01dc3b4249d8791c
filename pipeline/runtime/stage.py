"""What every stage has in common: finished work leaves a receipt, and work that has one is never done again."""

import json
import traceback
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from personaworlds.pipeline.runtime.failures import as_failure, record_failure
from personaworlds.pipeline.runtime.job import Facts, Job
from personaworlds.storage.location import Location


@dataclass(frozen=True)
class Stage:
    name: str
    title: str
    parts: Callable[[Job], int]
    work: Callable[[Job, int], Facts]
    conclude: Callable[[Job, list[Facts]], Facts]

    def receipts(self, job: Job) -> Location:
        return job.folder / "receipts" / self.name

    def run_part(self, job: Job, part: int) -> None:
        self._once(job, self.receipts(job) / f"{part}.json", lambda: self.work(job, part))

    def run_conclusion(self, job: Job) -> None:
        files = [self.receipts(job) / f"{part}.json" for part in range(self.parts(job))]
        self._once(
            job, job.facts_file(self.name), lambda: self.conclude(job, [json.loads(f.read_bytes()) for f in files])
        )

    def run(self, job: Job) -> None:
        """The whole stage in this process, without Beam."""
        for part in range(self.parts(job)):
            self.run_part(job, part)
        self.run_conclusion(job)

    def _once(self, job: Job, receipt: Location, work: Callable[[], Facts]) -> None:
        try:
            if not receipt.exists():
                receipt.write_bytes(json.dumps(work()).encode())
        except Exception as error:
            # Until ingest ends, a library's error message may quote a raw row.
            failure = as_failure(error, f"the {self.name} stage", quote=self.name != "ingest")
            record_failure(job.folder, failure, traceback.format_tb(error.__traceback__))
            raise failure from None


def per_shard(job: Job) -> int:
    return job.shards


def total(receipts: Iterable[Facts], name: str) -> int:
    return sum(receipt[name] for receipt in receipts)


def tally(receipts: Iterable[Facts], name: str) -> dict[str, int]:
    """The sum of a mapping from names to counts."""
    return dict(sorted(sum((Counter(receipt[name]) for receipt in receipts), Counter()).items()))
