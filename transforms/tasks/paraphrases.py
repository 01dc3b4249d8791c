"""Ways to point at a category or a story without its own words."""

from functools import cache
from importlib.resources import files

import polars as pl

from personaworlds.transforms.tasks.cases import letters
from personaworlds.transforms.world.scripts.library import WORDINGS, category_numbers

PACKAGE = "personaworlds.transforms.tasks.wording"
# A shorter term is found inside other words by accident.
MIN_TERM_LETTERS = 4


@cache
def _table(prefix: str) -> pl.DataFrame:
    return pl.concat(
        pl.read_csv(path.read_bytes(), separator="\t", comment_prefix="#", quote_char=None).with_columns(
            is_test=wording == "test"
        )
        for wording in WORDINGS
        for path in sorted(files(f"{PACKAGE}.{wording}").iterdir(), key=lambda path: path.name)
        if path.name.startswith(prefix)
    )


def story_paraphrases() -> pl.DataFrame:
    """By `kind` and `is_test`: a `hint` at the story, and for an errand the `advice` of its second chat."""
    return _table("stories")


def topic_paraphrases(topics: pl.DataFrame) -> pl.DataFrame:
    """By `topic_id` and `is_test`, its category's `offers` and `hints` that hold none of the topic's terms."""
    listed = _table("categories").with_columns(
        pl.col("offers", "hints").str.split(" | "), category_number=category_numbers(pl.col("category"))
    )
    terms = (
        pl.col("terms").list.eval(letters(pl.element())).list.filter(pl.element().str.len_chars() >= MIN_TERM_LETTERS)
    )
    rows = (
        topics.select("topic_id", "category_number", terms)
        .join(listed, on="category_number")
        .sort("topic_id", "is_test")
    )

    def without_terms(texts: list[str], own: list[str]) -> list[str]:
        return [text for text in texts if not any(term in "".join(filter(str.isalnum, text.lower())) for term in own)]

    kept = {
        name: pl.Series([without_terms(*row) for row in rows.select(name, "terms").rows()], dtype=pl.List(pl.String))
        for name in ("offers", "hints")
    }
    return rows.select("topic_id", "is_test", **kept)
