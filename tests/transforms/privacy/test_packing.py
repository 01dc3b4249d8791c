import polars as pl

from personaworlds.pipeline.release.shards import shard_of, shard_of_packed
from personaworlds.transforms import keyed_random
from personaworlds.transforms.privacy.packing import packed, unpacked

IDS = pl.DataFrame({"user_id": ["ffffffffffffffffffff", "00000103000000000000", "80000000000000000a00", "0" * 20]})


def test_a_packed_id_has_the_order_the_shard_and_the_hash_of_its_text():
    assert unpacked(packed(IDS).sort("user_id")).equals(IDS.sort("user_id"))
    assert packed(IDS).select(shard_of_packed("user_id", 256))["user_id"].to_list() == [255, 3, 0, 0]
    assert IDS.select(shard_of("user_id", 256))["user_id"].to_list() == [255, 3, 0, 0]
    hashes = [16**15 - 1, 0x103 << 48, 0xA00, 0]
    assert keyed_random.hash_pseudonym(packed(IDS)["user_id"]).tolist() == hashes
    assert keyed_random.hash_pseudonym(IDS["user_id"]).tolist() == hashes
