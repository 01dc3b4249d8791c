import polars as pl
import pytest

from personaworlds.pipeline.release.shards import shard_of
from personaworlds.storage.buckets import into_buckets, read_buckets, write_buckets
from personaworlds.storage.location import Location

ROWS = pl.DataFrame({"hex": [f"{n:08x}ff" for n in range(40)], "n": range(40), "tags": [["a"], []] * 20})
ROWS = ROWS.with_columns(packed=pl.col("hex").str.decode("hex"))


@pytest.mark.parametrize("key", ["hex", "packed", "n"])
@pytest.mark.parametrize(("n_buckets", "parts"), [(8, 4), (4, 4), (2, 8), (1, 4), (6, 4), (8, 3)])
def test_a_part_gets_the_rows_of_its_shard_from_every_writer(tmp_path, key, n_buckets, parts):
    files = [Location.of(tmp_path / name) for name in "abc"]
    for file, some in zip(files, (ROWS[:25], ROWS[25:], ROWS[:0]), strict=True):
        write_buckets(file, into_buckets(some, key, n_buckets), n_buckets)
    assert read_buckets(files, key, 1, parts).sort("n").equals(ROWS.filter(shard_of("hex", parts) == 1))
    assert read_buckets(files[2:], key, 1, parts).schema == ROWS.schema
