import polars as pl
import pytest

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy.categories import without_contacts
from personaworlds.transforms.privacy.user_text import scrub_user_text
from personaworlds.transforms.text.mojibake import mend_mojibake

TEXTS = ["Björk’s café 🎣", "Привет, мир", "你好世界 #钓鱼", "voilà tout", "Ελληνική κουζίνα", "Łódź"]


def garbled(text, encoding="latin-1"):
    return "".join(bytes([code]).decode(encoding, "ignore") or chr(code) for code in text.encode())


@pytest.mark.parametrize("encodings", [["latin-1"], ["cp1252"], ["cp1252", "cp1252"]])
def test_garbled_text_is_mended(encodings):
    texts = TEXTS
    for encoding in encodings:
        texts = [garbled(text, encoding) for text in texts]
    assert mend_mojibake(pl.Series(texts)).to_list() == TEXTS


def test_sound_text_stays_as_it_is():
    texts = [*TEXTS, "IRMÃ E MÃE", "NÃO", "“ﬁne” ＡＢＣ &amp;", "CAFÉ…", "", None]
    assert mend_mojibake(pl.Series(texts)).to_list() == texts


def test_text_is_mended_before_it_is_scrubbed():
    texts = pl.Series([garbled("ask François Müller on 202\xa0555\xa00143 or rené@example.org")])
    # Reading a log turns no-break spaces into plain ones.
    texts = pl.concat([texts, texts.str.replace_all("\xa0", " ")])
    assert scrub_user_text(texts, PrivacySettings()).to_list() == ["ask <PERSON> on <PHONE> or <EMAIL>"] * 2


def test_categories_are_mended():
    assert without_contacts(pl.Series([[garbled("Crêpes"), "Tea"]])).to_list() == [["Crêpes", "Tea"]]
