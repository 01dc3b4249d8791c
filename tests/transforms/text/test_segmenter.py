from itertools import product

import polars as pl

from personaworlds.transforms.text.segmenter import Segmenter, split_at_boundaries


def test_the_vocabulary_decides_the_split():
    def split(**scores):
        segmenter = Segmenter(pl.DataFrame({"word": list(scores), "score": list(scores.values())}))
        return segmenter.segment(pl.Series(["nowhere", "nowq"])).select("run", "word").rows()

    assert split(no=-1.0, where=-1.0, now=-2.0, here=-2.0) == [(0, "no"), (0, "where"), (1, "now"), (1, None)]
    assert split(no=-3.0, where=-3.0, now=-2.0, here=-2.0)[:2] == [(0, "now"), (0, "here")]


def test_text_is_split_at_the_given_boundaries():
    parts = split_at_boundaries(pl.col("text"), (r"(\p{Ll})(\p{Lu})",), r"\p{L}+")
    texts = pl.DataFrame({"text": ["hotTub_time", "plain", "_"]})
    assert texts.select(parts).to_series().to_list() == [["hot", "Tub", "time"], ["plain"], []]


def test_a_few_runs_are_split_as_many_are_even_between_equal_scores(monkeypatch):
    words = ["".join(letters) for length in (1, 2, 3) for letters in product("abé", repeat=length)][1:]
    segmenter = Segmenter(pl.DataFrame({"word": words, "score": [-1.0 - nth % 3 for nth in range(len(words))]}))
    runs = pl.Series("".join(letters) for letters in product("abéq", repeat=4))
    few = pl.concat(segmenter.segment(runs[nth : nth + 32]).drop("run") for nth in range(0, len(runs), 32))
    monkeypatch.setattr("personaworlds.transforms.text.segmenter.COMPILING_COST", 0)
    assert segmenter.segment(runs).drop("run").equals(few)
