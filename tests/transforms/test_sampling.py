from hashlib import sha256

import polars as pl

from personaworlds.transforms.sampling import shard_packed_sample, stable_sample

USERS = pl.DataFrame({"user_id": [sha256(bytes([number])).hexdigest()[:20] for number in range(200)]})
SHARD = pl.col("user_id").str.head(8).str.to_integer(base=16) % 4


def test_a_stable_sample_is_the_smallest_distinct_ids():
    ids = pl.Series(["d", "b", "a", "b", "c"])
    assert stable_sample(ids, 3).to_list() == ["a", "b", "c"]
    assert stable_sample(ids, None).to_list() == stable_sample(ids, 9).to_list() == ["a", "b", "c", "d"]


def test_preferred_ids_are_taken_first():
    ids = pl.Series(["d", "b", "a", "c"])
    assert stable_sample(ids, 1, prefer={"d", "c", "z"}).to_list() == ["c"]
    assert stable_sample(ids, 3, prefer=pl.Series(["d", "c"])).to_list() == ["a", "c", "d"]


def test_a_shard_packed_sample_fills_one_shard_first():
    assert shard_packed_sample(USERS, 20).select(SHARD.unique()).to_series().to_list() == [0]


def test_sampling_the_shards_samples_gives_the_sample_of_all_users():
    shards = USERS.with_columns(shard=SHARD).partition_by("shard", include_key=False)
    union = pl.concat(shard_packed_sample(shard, 70) for shard in shards)
    assert shard_packed_sample(union.reverse(), 70).equals(shard_packed_sample(USERS, 70))
