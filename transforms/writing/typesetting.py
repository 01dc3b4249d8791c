"""Joins pieces of text into lines, with articles, capitals and the speaker's spelling.

Each distinct form of a piece is computed once, however many lines use it.
"""

from functools import cache

import numpy as np
import polars as pl
import pyarrow as pa

from personaworlds.schemas.package_data import read_text
from personaworlds.transforms.arrays import BoolArray, IntArray

# The index of a single space among the words.
SPACE = 0
FORMS = ("capital", "an", "lower", "relaxed")

_ENDS_SENTENCE = r"(?:(?:[^.]\.|^\.|[?!])\"?|\.\")\s*$|\n(?:- |\d\. )?$"
_VOWEL_SOUND = r"^\W*(?:(?i:[aeiou]|hour|honest|heir)|[FHLMNRSX][A-Z]{1,2}\b|8|1[18]\b)"
_CONSONANT_SOUND = r"^\W*(?:(?i:eu|uk|uni[^dmn]|us[eu]|ut[ei]|one\b|once)|U[A-Z])"


def typeset(texts: pl.Series, n_words: int, pieces: IntArray, n_pieces: IntArray, styles: pl.DataFrame) -> pl.Series:
    """Joins pieces into lines of `n_pieces` each. A piece indexes `texts`: `n_words` written ones, then slot values.

    `styles` says by line whether it is `lower` and `relaxed`. Slot values keep their capitals and spelling.
    """
    ends = np.cumsum(n_pieces)
    is_words = pieces < n_words
    lower = np.repeat(styles["lower"].to_numpy(), n_pieces)
    forms = (
        _starts_sentence(texts[:n_words], np.where(is_words, pieces, -1), (ends - n_pieces)[n_pieces > 0]) & ~lower,
        _needs_an(texts, n_words, pieces),
        is_words & lower,
        is_words & np.repeat(styles["relaxed"].to_numpy(), n_pieces),
    )
    codes = pieces << len(FORMS)
    for bit, form in enumerate(forms):
        codes |= form.astype(np.int64) << bit
    used = np.zeros(len(texts) << len(FORMS), dtype=bool)
    used[codes] = True
    inflected = _inflect(texts, np.flatnonzero(used)).to_arrow(compat_level=pl.CompatLevel.oldest())
    # Given a NumPy array, Arrow would import pandas.
    indices = pl.Series(np.cumsum(used, dtype=np.int32)[codes] - 1).to_arrow()
    return _join(inflected.take(indices), ends)


def _starts_sentence(words: pl.Series, pieces: IntArray, firsts: IntArray) -> BoolArray:
    """Whether each piece starts a sentence. Slot values are passed as -1, as "Monsters, Inc." ends no sentence."""
    ends_sentence = np.append(words.str.contains(_ENDS_SENTENCE).to_numpy(), False)
    starts = np.roll(ends_sentence[pieces], 1)
    starts |= np.roll(starts & (pieces == SPACE), 1)
    starts[firsts] = True
    return starts


def _needs_an(texts: pl.Series, n_words: int, pieces: IntArray) -> BoolArray:
    articles = np.zeros(len(texts), dtype=bool)
    articles[:n_words] = texts[:n_words].str.contains(r"(?:^|\s)[aA] $").to_numpy()
    needs_an = np.append(articles[pieces[:-1]], False)[: len(pieces)]
    following = texts[pieces[np.flatnonzero(needs_an) + 1]]
    needs_an[needs_an] = following.str.contains(_VOWEL_SOUND) & ~following.str.contains(_CONSONANT_SOUND)
    return needs_an


def _inflect(texts: pl.Series, codes: IntArray) -> pl.Series:
    """Each piece in the form that its code's low bits name."""
    text = pl.col("text")
    after_space, at_start = (text.str.head(n).str.to_uppercase() + text.str.slice(n) for n in (2, 1))
    capitalized = pl.when(text.str.contains(r"^\p{Ll}\p{Lu}")).then(text).otherwise(at_start)
    changes = {
        "an": text.str.replace(r" $", "n "),
        "relaxed": text.str.replace_many(_relaxed_spellings()),
        "lower": text.str.to_lowercase(),
        "capital": pl.when(text.str.starts_with(" ")).then(after_space).otherwise(capitalized),
    }
    inflected = texts.gather(codes >> len(FORMS)).rename("text")
    for form, change in changes.items():
        rows = np.flatnonzero(codes >> FORMS.index(form) & 1)
        if len(rows):
            inflected = inflected.scatter(rows, inflected.gather(rows).to_frame().select(change).to_series())
    return inflected


def _join(pieces: pa.LargeStringArray, ends: IntArray) -> pl.Series:
    """Joins the pieces into lines. They already lie end to end in memory, so only the offsets change."""
    _, offsets, data = pieces.buffers()
    bounds = np.frombuffer(offsets, dtype=np.int64)[np.concatenate([[0], ends])]
    return pl.Series("text", pa.LargeStringArray.from_buffers(len(ends), pa.py_buffer(bounds), data))


@cache
def _relaxed_spellings() -> dict[str, str]:
    return dict(row.split("\t") for row in read_text(__package__, "relaxed.tsv").splitlines())
