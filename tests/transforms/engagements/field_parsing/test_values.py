import sys
import unicodedata

import polars as pl

from personaworlds.transforms.engagements.field_parsing.values import as_normalized_text


def test_every_character_is_normalized_whether_it_comes_whole_or_in_parts():
    characters = (chr(point) for point in range(0x80, sys.maxunicode) if unicodedata.decomposition(chr(point)))
    texts = [f"a{form}a" for each in (*characters, "한") for form in (each, unicodedata.normalize("NFD", each))]
    expected = [unicodedata.normalize("NFC", text).replace("\xa0", " ") for text in texts]
    assert as_normalized_text(pl.Series(texts)).to_list() == expected
