import polars as pl

from personaworlds.pipeline.runtime.spill import Spill, bucket_of
from personaworlds.storage.location import Location


def test_a_part_gathers_its_buckets_from_every_writer(tmp_path):
    spill = Spill(Location.of(tmp_path))
    rows = pl.DataFrame({"id": [f"{n:08x}ff" for n in range(40)], "tags": [["a"], []] * 20})
    for name, some in enumerate((rows[:25], rows[25:], rows[:0])):
        spill.write(name, some, bucket_of("id", 8))
    assert spill.gather(1, 4).sort("id").equals(rows[1::4])
    assert spill.read(2).schema == rows.schema
