import numpy as np
import polars as pl

from personaworlds.transforms.topics import Embedder
from personaworlds.transforms.topics.embedder import lengths, products, unit
from tests.corpora import LEXICAL

KINDS = (["oak", "elm", "ash", "fir"], ["cod", "eel", "ray", "gar"], ["red", "tan", "jet", "dun"])


def embedder_of_kinds():
    meanings = np.repeat(np.eye(3, 40), 4, axis=0) + np.random.default_rng(0).normal(0, 0.03, (12, 40))
    words = [word for kind in KINDS for word in kind]
    return Embedder.from_meanings("kinds", "1", words, meanings.astype(np.float32) @ spread(), np.ones(12))


def spread():
    return np.linalg.qr(np.random.default_rng(1).normal(size=(40, 40)))[0].astype(np.float32)


def test_like_spellings_are_close_in_any_script():
    vectors = LEXICAL.embed(pl.Series(["boxeador", "boxeadores", "拳击比赛", "拳击比赛场", "levadura"]))
    cosines = vectors @ vectors.T
    assert np.allclose(lengths(vectors), 1)
    assert min(cosines[0, 1], cosines[2, 3]) > 0.6
    assert max(cosines[0, 2], cosines[0, 4]) < 0.3


def test_a_word_outside_the_table_gets_its_spelling():
    unknown = pl.Series(["zorbling"])
    assert np.array_equal(embedder_of_kinds().embed(unknown), LEXICAL.embed(unknown))


def test_an_embedder_survives_serialization():
    words = pl.Series(["oak", "zorbling"])
    for embedder in (embedder_of_kinds(), LEXICAL):
        copy = Embedder.from_bytes(embedder.to_bytes())
        assert (copy.name, copy.fingerprint) == (embedder.name, embedder.fingerprint)
        assert np.array_equal(copy.embed(words), embedder.embed(words))


def test_without_a_sentence_model_a_text_is_the_sum_of_its_words():
    trees, mixed, fish, nothing = embedder_of_kinds().encode(["Oak, elm", "ash cod", "eel gar", "?"])
    assert trees @ mixed > 0.4 > 0 > trees @ fish and not nothing.any()


def test_products_do_not_depend_on_the_batch():
    left, right = unit(np.random.default_rng(0).normal(size=(600, 256)).astype(np.float32)).reshape(2, 300, 256)
    assert np.array_equal(products(left, right)[7:8], products(left[7:8], right))
    assert np.allclose(products(left, right), left @ right.T, atol=0.005)
