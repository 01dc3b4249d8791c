"""Spells terms for display: split into words, and in lower case except for names."""

import re

import polars as pl

from personaworlds.transforms.text.languages import ENGLISH
from personaworlds.transforms.text.tags import HASH_SIGNS, split_tags, written_tags
from personaworlds.transforms.topics.atlas import spellings_by_term
from personaworlds.transforms.topics.kinds import ItemKind
from personaworlds.transforms.topics.phrases import Usage
from personaworlds.transforms.topics.terms import Source, as_term, word_list
from personaworlds.transforms.topics.word_classes import Word, WordClass

# A tag's usual spelling shows within this many items.
MOST_ITEMS = 20_000
# A common noun keeps the capital that sentences give it only if this share of its uses are in sentences.
CASE_SHOWN = 0.4

_ACRONYM = r"[A-Z][A-Z\d]{1,3}"


def usual_forms(terms: pl.DataFrame, texts: pl.Series, language: str) -> pl.DataFrame:
    """Sets `form` to the commonest way to write each term. A tag's is one that shows where its words part, if any."""
    tag, is_tag = pl.col("tag"), pl.col("source") == Source.TAG
    written = written_tags(texts.head(MOST_ITEMS)).group_by("tag").len().with_columns(term=as_term(tag))
    parted = tag.str.contains(r"\p{Ll}\p{Lu}|\w[ _-]\w")
    usual = written.sort(parted, "len", "tag", descending=True).unique("term", keep="first").drop("len")
    terms = terms.join(usual, on="term", how="left", maintain_order="left")
    unspaced = terms.select(pl.when(is_tag).then(pl.coalesce("tag", "given_form"))).to_series()
    spaced = split_tags(unspaced, cautious=True).list.join(" ") if language == ENGLISH else unspaced
    tags: pl.Expr = pl.when(unspaced.str.contains("[ -]")).then(unspaced).otherwise(spaced)
    # A slug's hyphens are spaces, but not those of "sci-fi".
    tags = (
        pl.when(tags.str.contains(r"^[a-z\d]+-.*-|^[a-z]{4,}-[a-z]{5,}$"))
        .then(tags.str.replace_all("-", " "))
        .otherwise(tags)
    )
    # "#FishingLife" and "#DogsOfInstagram" are about fishing and dogs, if those are terms too.
    is_hashtag = pl.lit(texts.head(MOST_ITEMS).str.contains(f"[{HASH_SIGNS}]\\w").mean() or 0) > 0.5
    bare = tags.str.replace(f"(?i)(\\w{{3}})(?: (?:of|{'|'.join(word_list('filler'))})\\b)+$", "$1")
    tags = pl.when(is_hashtag & as_term(bare).is_in(terms["term"].implode())).then(bare).otherwise(tags)
    form = pl.when(pl.col("source") == Source.PHRASE).then("form").when(is_tag).then(tags).otherwise("given_form")
    return terms.with_columns(form=form)


def spell(term: str, form: str, words: list[Word], source: Source, usage: Usage, kind: ItemKind, language: str) -> str:
    """As prose writes it in the middle of a sentence; failing that, by what is known of its words."""
    is_phrase, is_mixed = source == Source.PHRASE, form not in (form.lower(), form.upper())
    if is_phrase and usage.shows_case >= (
        CASE_SHOWN if len(words) == 1 and words[0].word_class == WordClass.NOUN else 1e-9
    ):
        return form
    if term in spellings_by_term():
        return spellings_by_term()[term]
    if is_mixed and (
        (kind.titles and is_phrase)
        or (len(words) > 1 and (words[0].is_given or not words[0].is_known or (kind.titles and words[-1].is_person)))
    ):
        return form

    def cased(word: Word, written: str) -> str:
        if re.fullmatch(_ACRONYM, written) and usage.shouts < 0.5:
            return written
        if language != ENGLISH:
            return word.word if written.isupper() else written
        if word.is_person and len(words) > 1 and not (words[0].capitals or words[0].is_given):
            return word.word
        if is_mixed and written.islower() and (word.capitals or "").isupper():  # "Camping tarp" is no TARP.
            return written
        is_brand = is_phrase and not word.is_known and not written.islower() and word.word.isalpha()
        return word.capitals or (word.word.title() if is_brand else word.word)

    return " ".join(map(cased, words, form.split()))
