import polars as pl
import pytest

from personaworlds.transforms.text.tokenizer import contains_phrase, phrases_in, tokenize, tokenize_expr


def test_python_and_polars_find_the_same_tokens():
    text, tokens = "Don't #StopMe_2, Zoë!", ["Don", "t", "StopMe_2", "Zoë"]
    assert tokenize(text) == tokens
    assert tokenize_expr(pl.Series([text])).to_list() == [tokens]


def test_a_hashtag_can_keep_its_sign():
    assert tokenize("see #Jazz ＃soul #", keep_hash_signs=True) == ["see", "#Jazz", "#soul"]


@pytest.mark.parametrize(
    ("text", "phrase", "exactly", "with_any_spacing"),
    [
        ("I love Hot Tubs!", "hot tubs", True, True),
        ("a hot tub", "hot tubs", False, False),
        ("shot tubs", "hot tubs", False, False),
        ("#HotTubs", "hot tubs", False, True),
        ("hot-tubs", "hot tubs", False, True),
        ("well ?! then", "?!", True, True),
    ],
)
def test_a_phrase_matches_only_whole_words(text, phrase, exactly, with_any_spacing):
    assert contains_phrase(text, phrase) is exactly
    assert contains_phrase(text, phrase, any_spacing=True) is with_any_spacing
    assert phrases_in(text, ["absent", phrase]) == [phrase] * exactly
