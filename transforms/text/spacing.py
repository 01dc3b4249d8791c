"""Word segmentation for the scripts that are written without spaces: Chinese, Japanese, Thai, Lao, Khmer, Burmese."""

import re
from collections.abc import Iterable

import polars as pl

from personaworlds.transforms.text.columns import map_where
from personaworlds.transforms.text.tags import HASH_SIGNS

# Ranges, because `re` has no script classes.
_HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HIRAGANA = "\u3041-\u309f"
_KATAKANA = "\u30a1-\u30fa\u30fc-\u30fe\uff66-\uff9f"
_SOUTHEAST_ASIAN = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"
UNSPACED = f"[{_HAN}{_HIRAGANA}{_KATAKANA}{_SOUTHEAST_ASIAN}]"

_HASHTAG = rf"[{HASH_SIGNS}](?:[-'’&]?[\w{_SOUTHEAST_ASIAN}])+"
_RUN = f"[{_HAN}{_HIRAGANA}{_SOUTHEAST_ASIAN}]+"
# Katakana spells names and loanwords, which a dictionary breaks into syllables if it lacks them: a run stays whole.
_PIECE = re.compile(f"(?P<hashtag>{_HASHTAG})|(?P<katakana>[{_KATAKANA}]+)|{_RUN}")
_NOT_CHINESE = re.compile(f"[{_HIRAGANA}{_KATAKANA}{_SOUTHEAST_ASIAN}]")
_WORD_CHARACTER = re.compile(rf"[\w{_SOUTHEAST_ASIAN}]")


def space_words(texts: pl.Series) -> pl.Series:
    """The texts with a space between the words of unspaced scripts. Hashtags and all other text stay as they are."""
    return map_where(texts, texts.str.contains(UNSPACED), lambda some: pl.Series([_spaced(text) for text in some]))


def _spaced(text: str) -> str:
    split = _icu_words if _NOT_CHINESE.search(text) else _chinese_words
    pieces, done = [], 0
    for match in _PIECE.finditer(text):
        pieces += [text[done : match.start()], match[0] if match.lastgroup else " ".join(split(match[0]))]
        done = match.end()
    spaced = ""
    for piece in [*pieces, text[done:]]:
        touches = _WORD_CHARACTER.match(spaced[-1:]) and _WORD_CHARACTER.match(piece)
        spaced += f" {piece}" if touches else piece
    return spaced


def _chinese_words(run: str) -> Iterable[str]:
    """Jieba keeps whole many everyday words that ICU splits, such as 红烧肉 and 世界杯, and guesses new ones."""
    import rjieba

    return rjieba.cut(run)


def _icu_words(run: str) -> Iterable[str]:
    from icu4py.breakers import WordBreaker

    return WordBreaker(run, "und")
