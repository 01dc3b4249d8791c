from dataclasses import dataclass, replace

import polars as pl
import pytest

from personaworlds.pipeline.runtime.job import Job, name_of
from personaworlds.pipeline.runtime.spill import BucketRows, Spill
from personaworlds.pipeline.runtime.stage import PartResult, Stage, with_clean_up
from personaworlds.pipeline.stages import stages_for
from personaworlds.pipeline.stages.data import DRAWN_ITEMS, PublishableTopics
from personaworlds.schemas.errors import Failure
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.tables import TABLES
from personaworlds.storage.location import Location

NUMBERS = Spill("numbers", "")


@dataclass
class Total:
    value: int


def write_number(job, part):
    job.write(NUMBERS, part, pl.DataFrame({"n": [part + 1]}))
    return 10


def add_up(job, parts):
    job.put(Total(sum(parts) + job.gather(NUMBERS)["n"].sum()))


@pytest.fixture
def job(tmp_path):
    return Job(Location.of(tmp_path), *[None] * 7)


def test_a_stage_passes_on_what_it_declares_and_is_not_run_again(job):
    Stage("sum", "", lambda _: 3, write_number, add_up, reads=(), writes=(NUMBERS, Total)).run(job)
    Stage("sum", "", lambda _: 3, pytest.fail, pytest.fail, reads=(), writes=()).run(job)
    assert job.get(Total) == Total(36)


@pytest.mark.parametrize(
    ("process", "reads", "name"),
    [
        (write_number, (NUMBERS,), "numbers"),
        (lambda job, _: job.get(Total), (NUMBERS,), "Total"),
        (lambda job, _: job.read_table(TABLES["events"], 0), (TABLES["users"],), "events"),
    ],
)
def test_an_undeclared_read_or_write_fails(job, process, reads, name):
    with pytest.raises(Failure, match=f"does not declare this use of {name}"):
        Stage("sum", "", lambda _: 1, process, None, reads, writes=()).run(job)


@pytest.mark.parametrize("preset", ["standard", "anonymous"])
def test_each_stage_of_the_build_reads_only_what_an_earlier_one_wrote(preset):
    # What only the anonymous preset writes, only it reads.
    written = [DRAWN_ITEMS, PublishableTopics] if preset == "standard" else []
    for stage in stages_for(Settings.model_validate({"privacy": {"preset": preset}, "writer": {"model": "any"}})):
        assert [name_of(data) for data in stage.reads if data not in written] == [], stage.name
        written += stage.writes


def test_spill_is_deleted_by_the_last_stage_that_uses_it(job):
    writing, reading, later = with_clean_up(
        [
            Stage("write", "", lambda _: 2, write_number, None, reads=(), writes=(NUMBERS,)),
            Stage("read", "", lambda _: 1, lambda *_: 0, add_up, reads=(NUMBERS,), writes=(Total,)),
            Stage("later", "", lambda _: 1, lambda job, _: job.get(Total), None, reads=(Total,), writes=()),
        ]
    )
    writing.run(job)
    assert len((job.spill / "numbers").files()) == 2
    reading.run(job)
    assert job.spill.files() == [job.spill / "Total"]
    for stage in (writing, reading, later):  # As when the build is resumed.
        stage.run(job)
    assert job.get(Total) == Total(3)


def test_a_resumed_part_sends_its_rows_to_the_shuffle_again_without_being_run(job):
    job = replace(job, shuffles=True)
    first = list(Stage("write", "", lambda _: 1, write_number, None, (), (NUMBERS,)).run_part(job, 0))
    assert [type(message) for message in first] == [BucketRows, PartResult] and job.spill.files() == []
    assert list(Stage("write", "", lambda _: 1, pytest.fail, None, (), (NUMBERS,)).run_part(job, 0)) == first
