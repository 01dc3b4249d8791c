import polars as pl

from personaworlds.transforms.text.columns import map_non_ascii, map_where


def test_only_the_masked_rows_change_and_the_input_does_not():
    texts = pl.Series(["a", "é", None])
    assert map_non_ascii(texts, lambda some: some.str.to_uppercase()).to_list() == ["a", "É", None]
    assert texts.to_list() == ["a", "é", None]


def test_the_step_is_skipped_when_no_row_needs_it():
    assert map_where(pl.Series(["a"]), pl.Series([False]), lambda _: 1 / 0).to_list() == ["a"]
