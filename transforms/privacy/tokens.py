"""Splits texts into a row per word with its lexicon entry, and joins such rows back into texts."""

import polars as pl

from personaworlds.transforms.privacy.lexicon import folded, look_up
from personaworlds.transforms.text.placeholders import PERSON, PLACEHOLDER
from personaworlds.transforms.text.tags import HASH_SIGNS, HASHTAG

# An apostrophe joins O'Neill and don't, but the 's of Jane's belongs to the next gap.
WORD = r"\p{L}[\p{L}\p{M}]*(?:['’](?:\p{L}{2,}|[tmdTMD]))?"
GAP = rf"(?:{PLACEHOLDER}|['’][sS](?-u:\b)|[^\p{{L}}{HASH_SIGNS}])*"
# A sentinel token at the end of each text, which carries its last gap and keeps rules from seeing the next text.
SENTINEL = "#"


def split_words(texts: pl.Series) -> pl.DataFrame:
    """A row for each word and hashtag, in order: `row` (its text), `gap` (what precedes it) and `written`.

    Also the lexicon's columns, `capital`, `all_caps` and `letters`, which is 0 for a hashtag.
    """
    by_text = (texts + SENTINEL).str.extract_all(rf"{GAP}(?:{HASHTAG}|{WORD}|[{HASH_SIGNS}])")
    tokens = by_text.to_frame("token").with_row_index("row").explode("token").drop_nulls()
    token, written = pl.col("token"), pl.col("written")
    distinct = (
        tokens.select(token.unique())
        .with_columns(written=token.str.replace(f"^{GAP}", ""))
        .with_columns(
            gap=token.str.strip_suffix(written),
            word=folded(written.str.strip_chars_start(HASH_SIGNS)),
            capital=written.str.contains(rf"^[{HASH_SIGNS}]?\p{{Lu}}"),
            all_caps=written.str.contains(r"^\p{Lu}{2,}$"),
            letters=pl.when(written.str.contains(r"^\p{L}")).then(written.str.len_chars()).otherwise(0),
        )
    )
    return tokens.join(look_up(distinct), on="token", how="left", maintain_order="left").drop("token")


def join_words(words: pl.DataFrame, hidden: pl.Expr) -> pl.DataFrame:
    """Rebuilds each `row`'s `text` from its words, with one placeholder for each run of `hidden` words."""
    written, gap, hides = pl.col("written"), pl.col("gap"), pl.col("hides")
    joined = (gap.is_in([" ", "-", "_", "."]) | after_initial()) & (pl.col("letters") > 0)
    continues = hides & before(hides) & joined
    piece = pl.when(continues).then(pl.lit("")).when(hides).then(gap + PERSON).otherwise(gap + written)
    pieces = words.with_columns(hides=hidden).select("row", text=piece)
    texts = pieces.group_by("row", maintain_order=True).agg("text")
    return texts.with_columns(pl.col("text").list.join("").str.strip_suffix(SENTINEL))


def before(condition: pl.Expr) -> pl.Expr:
    """Whether the condition holds for the previous word."""
    return condition.shift(fill_value=False)


def after(condition: pl.Expr) -> pl.Expr:
    return condition.shift(-1, fill_value=False)


def after_initial() -> pl.Expr:
    """Whether the full stop before a word closes an initial, not a sentence."""
    return (pl.col("gap") == ". ") & before(pl.col("letters") == 1)
