import polars as pl

from personaworlds.pipeline.release.shards import shard_of
from personaworlds.pipeline.runtime.spill import read_buckets, write_buckets
from personaworlds.storage.location import Location


def test_a_part_gathers_its_buckets_from_every_writer(tmp_path):
    rows = pl.DataFrame({"id": [f"{n:08x}ff" for n in range(40)], "tags": [["a"], []] * 20})
    files = [Location.of(tmp_path / name) for name in "abc"]
    for file, some in zip(files, (rows[:25], rows[25:], rows[:0]), strict=True):
        write_buckets(file, some, shard_of("id", 8))
    assert read_buckets(files, 1, 4).sort("id").equals(rows[1::4])
    assert read_buckets(files[2:]).schema == rows.schema
