"""The headlines are model-written."""

import polars as pl
import pytest

from personaworlds.transforms.text.languages import SAMPLE_TEXTS, function_words, language_sample, language_shares

PRODUCTS = ["BLUE ENAMEL TEAPOT", "SET OF 4 NAPKIN RINGS", "FRZN CHKN BRST | FROZEN MEAT", "Lost City, The (2005)"]
HEADLINES = {
    "da": ["Regeringen vil hæve skatten på cigaretter", "Mand anholdt efter knivstikkeri i Aarhus"],
    "de": ["Bundestag beschließt neues Heizungsgesetz", "POLIZEI SUCHT ZEUGEN NACH UNFALL"],
    "es": ["El Gobierno aprueba la subida del salario mínimo", "Las mejores playas para este verano"],
    "ja": ["東京で人気のラーメン屋に行ってみた", "日銀が金利を引き上げ"],
    "zh": ["今天教大家做红烧肉，简单又好吃", "#减肥打卡 #健身教程 #fyp"],
}


def test_product_names_and_titles_are_english():
    assert language_shares(pl.Series(PRODUCTS)) == {"en": 1.0}


@pytest.mark.parametrize("code", HEADLINES)
def test_headlines_are_identified_alone_and_among_english(code):
    assert language_shares(pl.Series(HEADLINES[code])) == {code: 1.0}
    mixed = language_shares(pl.Series([*HEADLINES[code], *PRODUCTS, "#fyp", None]))
    assert list(mixed.items()) == [("en", 3 / 5), (code, 2 / 5)]  # The abbreviations are in no language.


@pytest.mark.parametrize("texts", [[], [None, ""], ["#lavidaloca #DerHund", "<URL> 1234 @jemand"]])
def test_texts_without_prose_have_no_language(texts):
    assert language_shares(pl.Series(texts, dtype=pl.String)) == {}


def test_one_foreign_tag_does_not_make_a_feed_foreign():
    assert language_shares(pl.Series([*(f"#cats{n}" for n in range(50)), "#今天吃什么"])) == {}


def test_the_sample_does_not_depend_on_order_or_parts():
    texts = pl.Series([f"text {n}" for n in range(3 * SAMPLE_TEXTS)])
    parts = pl.concat([language_sample(texts[1700:].reverse()), language_sample(texts[:1800])])
    assert len(language_sample(texts)) == SAMPLE_TEXTS
    assert language_sample(parts).to_list() == language_sample(texts).to_list()


def test_function_words_leave_out_english_and_subjects():
    words = function_words(["en", "da", "es", "ru", "zh", "xx"])
    assert {"og", "hvorfor", "para", "потому", "的"} <= words
    assert not {"the", "mand", "trabajo", "sal", "война", "und"} & words
    assert function_words(["en"]) == frozenset()
