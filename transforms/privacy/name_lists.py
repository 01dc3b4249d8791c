"""The owner's lists, `privacy.remove_names` and `privacy.keep_names`, which overrule the rules for names."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate

import polars as pl

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy.tokens import SENTINEL, join_words
from personaworlds.transforms.text.placeholders import PERSON, PLACEHOLDER, Span, replace_spans
from personaworlds.transforms.text.spacing import UNSPACED
from personaworlds.transforms.text.tags import HASHTAG

# A name this long is not inside a hashtag by accident, as "Ann" is in #planning. Nor is a shorter one of two words.
UNMISTAKABLE_LETTERS = 7

_NOT_IN_TERM = r"[^\p{L}\p{N}]"
# Korean has spaces, but joins its particles to a name.
_NEEDS_NO_BOUNDARY = re.compile(f"{UNSPACED}|[\uac00-\ud7af]")
_INSIDE_NAME = re.compile(r"[\s._,'’·・\u00ad\u200b-\u200d\u2010-\u2015-]{0,4}")
_BESIDE_NAME = re.compile(f"{PERSON}(?:[ _.-]?{PERSON})+")


@dataclass(frozen=True)
class NameList:
    breaks: dict[str, frozenset[int]]
    """For each name's term (its letters and digits, folded), the places where the name has a space or a hyphen."""

    @property
    def terms(self) -> pl.Series:
        return pl.Series(list(self.breaks), dtype=pl.String)

    def find(self, texts: pl.Series) -> dict[int, list[Span]]:
        """Where the names are, in any case, accents and spacing, by the number of each text that has any."""
        if not self.breaks:
            return {}
        found = self._find(texts)
        # A middle initial becomes as many spaces, so that the places in the text hold.
        blanked = texts.str.replace_all(r" \p{L}\. ", "    ").str.replace_all(r" [\p{Lu}--[AI]] ", "   ")
        rows = (blanked != texts).arg_true()
        for at, spans in self._find(blanked.gather(rows)).items():
            found.setdefault(rows[at], []).extend(spans)
        return found

    def _find(self, texts: pl.Series) -> dict[int, list[Span]]:
        folded = texts.str.normalize("NFKD").str.to_lowercase().str.replace_all(_NOT_IN_TERM, "")
        present = folded.str.replace_all("ς", "σ", literal=True).str.extract_many(list(self.breaks), overlapping=True)
        rows = (present.list.len() > 0).arg_true()
        candidates = zip(rows, texts.gather(rows), present.gather(rows).to_list(), strict=True)
        return {row: spans for row, text, terms in candidates if (spans := list(self._spans(text, set(terms))))}

    def _spans(self, text: str, terms: set[str]) -> Iterator[Span]:
        pieces = [*map(_folded, re.sub(PLACEHOLDER, lambda found: "<" * len(found[0]), text))]
        folded, source = "".join(pieces), [place for place, piece in enumerate(pieces) for _ in piece]
        hashtags = [found.span() for found in re.finditer(HASHTAG, text)]
        for term in terms:
            for found in re.finditer(f"(?={re.escape(term)})", folded):
                places = source[found.start() : found.start() + len(term)]
                start, end = places[0], places[-1] + 1
                while end < len(text) and _is_mark(text[end]):
                    end += 1
                hashtag = next((span for span in hashtags if span[0] < start and end <= span[1]), None)
                is_unmistakable = len(term) >= UNMISTAKABLE_LETTERS or self.breaks[term]
                stands_apart = _is_boundary(text, start) and _is_boundary(text, end)
                if (stands_apart or (hashtag and is_unmistakable)) and self._is_spaced_as_listed(term, text, places):
                    yield Span(start, end, "PERSON")

    def _is_spaced_as_listed(self, term: str, text: str, places: list[int]) -> bool:
        """Whether the text parts the letters only where the name does: "an NA" is no Anna."""
        gaps = (
            (at, "".join(sign for sign in text[places[at - 1] + 1 : places[at]] if not _is_mark(sign)))
            for at in range(1, len(term))
        )
        return all(not gap or (at in self.breaks[term] and _INSIDE_NAME.fullmatch(gap)) for at, gap in gaps)


@lru_cache(maxsize=4)
def name_list(names: tuple[str, ...]) -> NameList:
    """A name of several words is also found with its last word first, and without its middle ones."""
    breaks: dict[str, frozenset[int]] = {}
    for name in names:
        words = "".join(_folded(sign) or ("" if _is_mark(sign) else " ") for sign in name).split()
        spaced = [word for word in ("".join(map(_folded, part)) for part in name.split()) if word]
        others = [[spaced[-1], *spaced[:-1]], [spaced[0], spaced[-1]]] if len(spaced) > 1 else []
        for form in filter(None, (words, *others)):
            term = "".join(form)
            breaks[term] = breaks.get(term, frozenset()) | set(accumulate(map(len, form[:-1])))
    return NameList(breaks)


def hide_names(texts: pl.Series, words: pl.DataFrame, is_name: pl.Expr, privacy: PrivacySettings) -> pl.Series:
    """Replaces those of the texts' `words` that are names, but for the kept ones, and all of the names to remove."""
    kept, removed = name_list(privacy.keep_names).find(texts), name_list(privacy.remove_names).find(texts)
    if not kept and not removed:
        return join_words(words, is_name)["text"]
    gap, written = (pl.col(name).str.len_chars().cast(pl.Int64) for name in ("gap", "written"))
    words = words.with_columns(hidden=is_name, end=(gap + written).cum_sum().over("row")).with_row_index("at")
    # A hashtag's sign is no part of the name in it.
    words = words.with_columns(start=pl.col("end") - written, first=pl.col("end") - written + (pl.col("letters") == 0))
    spans = [(row, span.start, span.end) for row, found in kept.items() for span in found]
    within = words.join(pl.DataFrame(spans, {"row": pl.UInt32, "from": pl.Int64, "to": pl.Int64}, orient="row"), "row")
    within = within.filter(pl.col("from") <= pl.col("first"), pl.col("end") <= pl.col("to"))
    words = words.with_columns(pl.col("hidden") & ~pl.col("at").is_in(within["at"].implode()))
    # Both kinds are replaced at once, as either would otherwise leave the other half a name that it cannot know.
    in_listed_rows = words.filter(pl.col("row").is_in(list(removed)), "hidden", pl.col("written") != SENTINEL)
    for row, start, end in in_listed_rows.select("row", "start", "end").iter_rows():
        removed[row].append(Span(start, end, "PERSON"))
    replaced = [_without(texts[row], found) for row, found in removed.items()]
    joined = join_words(words, pl.col("hidden"))["text"]
    return joined.scatter(list(removed), replaced) if removed else joined


def _without(text: str, names: list[Span]) -> str:
    hashtags = (Span(*found.span(), "PERSON") for found in re.finditer(HASHTAG, text))
    with_name = [tag for tag in hashtags if any(tag.start < name.end and name.start < tag.end for name in names)]
    return _BESIDE_NAME.sub(PERSON, replace_spans(text, names + with_name))


@cache
def _folded(character: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character).lower())).replace("ς", "σ")


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def _is_boundary(text: str, place: int) -> bool:
    """Whether a word may start or end here: beside a sign or a digit, at a capital, or in a script without spaces."""
    left, right = text[place - 1 : place], text[place : place + 1]
    if left.isdigit() and right.isdigit():
        return False
    is_inside_word = (left.isalpha() or (left and _is_mark(left))) and right.isalpha()
    return not is_inside_word or (left.islower() and right.isupper()) or bool(_NEEDS_NO_BOUNDARY.search(left + right))
