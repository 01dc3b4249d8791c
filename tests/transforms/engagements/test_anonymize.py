import polars as pl

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.engagements.anonymize import anonymize_items
from personaworlds.transforms.privacy.keys import PUBLIC_KEY, pseudonyms
from personaworlds.transforms.privacy.packing import unpacked


def test_each_different_text_of_an_item_is_kept_once_and_scrubbed():
    rows = [("a", None), ("b", "#x"), ("a", "#x"), ("b", "#x"), ("a", "me@example.com"), ("a", "#x"), ("c", "")]
    rows = pl.DataFrame(rows, ["object_id", "object_text"], orient="row")
    item_ids, texts = anonymize_items(rows, PUBLIC_KEY, PrivacySettings())
    expected = pseudonyms(rows["object_id"], "item", PUBLIC_KEY)
    a, b = expected[:2]
    assert item_ids.bin.encode("hex").equals(expected)
    assert sorted(unpacked(texts).rows()) == sorted([(a, "#x"), (a, "<EMAIL>"), (b, "#x")])
