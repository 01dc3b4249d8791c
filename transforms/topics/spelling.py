"""Spells terms for display: split into words, and in lower case except for names."""

import re
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from personaworlds.transforms.text.tags import split_tags, written_tags
from personaworlds.transforms.topics.atlas import spellings_by_term
from personaworlds.transforms.topics.kinds import ItemKind
from personaworlds.transforms.topics.terms import Source, as_term
from personaworlds.transforms.topics.word_classes import classify

# A tag's usual spelling shows within this many items.
MOST_ITEMS = 20_000

_ACRONYM = r"[A-Z][A-Z\d]{1,3}"


@dataclass(frozen=True)
class Speller:
    tags: dict[str, str]
    """Each tag in its usual capitals, with spaces between its words."""
    classes: dict[str, dict[str, Any]]
    """`classify` for each word."""
    keeps_titles: bool
    is_english: bool

    @classmethod
    def of(cls, terms: pl.DataFrame, texts: pl.Series, kind: ItemKind, is_english: bool) -> Self:
        """For `terms` with `term`, `tag` and `form`."""
        form = pl.col("tag")
        written = written_tags(texts.head(MOST_ITEMS)).group_by("tag").len().with_columns(term=as_term(form))
        parted = form.str.contains(r"\p{Ll}\p{Lu}|\w[ _-]\w")
        usual = written.sort(parted, "len", "tag", descending=True).unique("term", keep="first")
        tags = terms.filter(source=Source.TAG).select("term", "tag").update(usual.drop("len"), on="term")
        spaced = (
            pl.when(form.str.contains("[ -]") | (not is_english))
            .then(form)
            .otherwise(split_tags(tags["tag"], cautious=True).list.join(" "))
        )
        tags = tags.with_columns(tag=spaced)
        forms = pl.concat([tags["tag"], *terms.select("form", "natural_form")]).drop_nulls()
        words = classify(forms.str.to_lowercase().str.extract_all(r"\S+").explode().drop_nulls().unique())
        return cls(dict(tags.rows()), {word["word"]: word for word in words.rows(named=True)}, kind.titles, is_english)

    def words(self, phrase: str) -> list[dict[str, Any]]:
        return [self.classes[word] for word in phrase.lower().split() if word in self.classes]

    def is_place(self, term: dict[str, Any]) -> bool:
        return term["term"] in spellings_by_term()

    def spell(self, term: dict[str, Any]) -> str:
        """As prose writes it in the middle of a sentence; failing that, by what is known of its words."""
        is_tag = term["source"] == Source.TAG
        if term["natural_form"] and not is_tag:
            return term["natural_form"]
        written = self.tags[term["term"]] if is_tag else term["form"]
        words = self.words(written)
        if self.is_place(term):
            return spellings_by_term()[term["term"]]
        is_mixed = written not in (written.lower(), written.upper())
        if is_mixed and ((self.keeps_titles and not is_tag) or (len(words) > 1 and words[0]["is_given"])):
            return written
        return " ".join(
            self._cased(word, as_written, term) for word, as_written in zip(words, written.split(), strict=True)
        )

    def _cased(self, word: dict[str, Any], as_written: str, term: dict[str, Any]) -> str:
        if re.fullmatch(_ACRONYM, as_written) and (term["shouts"] or 0) < 0.5:
            return as_written
        if not self.is_english:
            return word["word"] if as_written.isupper() else as_written
        is_brand = (
            not word["is_known"]
            and term["source"] != Source.TAG
            and not as_written.islower()
            and word["word"].isalpha()
        )
        return word["capitals"] or (word["word"].title() if is_brand else word["word"])
