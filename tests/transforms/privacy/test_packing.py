import polars as pl

from personaworlds.pipeline.runtime.spill import bucket_of, bucket_of_packed
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.anonymize import anonymize_items
from personaworlds.transforms.privacy import PUBLIC_KEY, pseudonyms
from personaworlds.transforms.privacy.packing import packed, unpacked

IDS = pl.DataFrame({"user_id": ["ffffffffffffffffffff", "00000103000000000000", "80000000000000000a00", "0" * 20]})


def test_a_packed_id_has_the_order_the_shard_and_the_hash_of_its_text():
    assert unpacked(packed(IDS).sort("user_id")).equals(IDS.sort("user_id"))
    assert packed(IDS).select(bucket_of_packed("user_id", 256))["user_id"].to_list() == [255, 3, 0, 0]
    assert IDS.select(bucket_of("user_id", 256))["user_id"].to_list() == [255, 3, 0, 0]
    hashes = [16**15 - 1, 0x103 << 48, 0xA00, 0]
    assert keyed_random.hash_pseudonym(packed(IDS)["user_id"]).tolist() == hashes
    assert keyed_random.hash_pseudonym(IDS["user_id"]).tolist() == hashes


def test_each_different_text_of_an_item_is_kept_once_and_scrubbed():
    rows = [("a", None), ("b", "#x"), ("a", "#x"), ("b", "#x"), ("a", "me@example.com"), ("a", "#x"), ("c", "")]
    rows = pl.DataFrame(rows, ["object_id", "object_text"], orient="row")
    item_ids, texts = anonymize_items(rows, PUBLIC_KEY)
    expected = pseudonyms(rows["object_id"], "item", PUBLIC_KEY)
    a, b = expected[:2]
    assert item_ids.bin.encode("hex").equals(expected)
    assert sorted(unpacked(texts).rows()) == sorted([(a, "#x"), (a, "<EMAIL>"), (b, "#x")])
