import polars as pl

from personaworlds.transforms.text.placeholders import has_unredacted_words


def test_only_what_scrubbing_writes_is_a_placeholder():
    texts = pl.Series(["Up", "ask <PERSON>", "<NATIONAL_ID>", "1995", "the <HTML> tag"])
    assert pl.select(has_unredacted_words(pl.lit(texts))).to_series().to_list() == [True, False, False, False, True]
