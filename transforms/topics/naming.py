"""Names a topic after a term, in the words that a person would use for this kind of item, or declines to."""

import re
from functools import cache
from typing import Any

import polars as pl

from personaworlds.schemas.package_data import read_toml
from personaworlds.transforms.text.languages import ENGLISH
from personaworlds.transforms.text.spacing import UNSPACED
from personaworlds.transforms.topics.kinds import ItemKind
from personaworlds.transforms.topics.spelling import Speller
from personaworlds.transforms.topics.terms import Source, word_list
from personaworlds.transforms.topics.word_classes import MODIFIER, NAME, NOUN, NUMBER, VERB, plural

Term = dict[str, Any]
"""A row of `describe_phrases`, which is null for a term that is no phrase, with `source`, `n_texts`, `most_users`."""
Word = dict[str, Any]
"""A row of `classify`."""

# What holds for this share of a phrase's uses is its nature, and what holds for fewer than this is not.
MOSTLY, SELDOM = 0.7, 0.25
# A phrase from fewer different texts is a piece of those texts, and no subject.
LEAST_TEXTS = 3
# A person is public, as an author or a singer is, if this many users saw one item that names them.
PUBLIC_USERS = 20
# In a language whose word classes are not known, this many of the commonest words are taken to be vague.
COMMON_WORDS = 500

GENRES: dict[str, dict[str, str]] = read_toml(__package__, "genres.toml")


def name_terms(terms: pl.DataFrame, texts: pl.Series, kind: ItemKind, language: str) -> pl.DataFrame:
    """Adds `phrase` (the term as it is written), `label` (null where it makes no good name), `is_thing`, `is_name`."""
    terms = terms.with_columns(is_candidate=(pl.col("source") != Source.PHRASE) | _is_whole(kind).fill_null(False))
    speller = Speller.of(terms.filter("is_candidate"), texts, kind, language == ENGLISH)
    rows = []
    for term in terms.filter("is_candidate").iter_rows(named=True):
        if term["source"] in (Source.CATEGORY, Source.DECADE):
            phrase = term["tag"].rpartition(" > ")[2]
            label = (
                phrase if term["source"] == Source.CATEGORY else combined_label([phrase], kind) if kind.titles else None
            )
            rows.append((term["term"], phrase, label, False, True))
            continue
        phrase = speller.spell(term)
        words = speller.words(phrase)
        is_name = phrase[:1].isupper() and not phrase.split()[-1].islower()
        is_thing = kind.things and bool(words) and words[-1]["word_class"] != NAME and (term["is_head"] or 0) > 0.5
        label = None
        if words and _is_readable(term, words, language) and (speller.is_place(term) or not _is_private(term, words)):
            label = (
                _label(term, phrase, words, kind, is_name, is_thing)
                if language == ENGLISH
                else _foreign_label(term, phrase, kind, is_name)
            )
        rows.append((term["term"], phrase, label, is_thing, is_name))
    schema = {"term": pl.String, "phrase": pl.String, "label": pl.String, "is_thing": pl.Boolean, "is_name": pl.Boolean}
    return terms.select("term", "n", "source").join(
        pl.DataFrame(rows, schema, orient="row"), on="term", how="left", maintain_order="left"
    )


def combined_label(phrases: list[str], kind: ItemKind) -> str:
    """For items with all of some attributes: "1990s romantic comedies", "Christmas items"."""
    *modifiers, head = sorted(phrases, key=lambda phrase: (not re.search(r"\d{4}", phrase), _genre_order(phrase)))
    noun = kind.noun or (kind.name if re.search(r"\d{4}", head) else "")
    if kind.titles and noun and head in GENRES:
        head = GENRES[head].get(noun) or f"{GENRES[head]['adjective']} {noun}"
    elif noun and not head.lower().endswith((noun, noun[:-1], *word_list("collective"))):
        head = f"{head} {noun}"
    return " ".join([*(GENRES.get(phrase, {}).get("adjective", phrase) for phrase in modifiers), head])


def list_label(labels: list[str], kind: ItemKind) -> str:
    """For items with any of some labels. A noun that all share is said once: "Christmas and Easter items"."""
    shared = labels[-1].rpartition(" ")[2]
    if shared in (kind.noun, labels[0].rpartition(" ")[2]) and all(label.endswith(f" {shared}") for label in labels):
        labels = [*(label.removesuffix(f" {shared}") for label in labels[:-1]), labels[-1]]
    return f"{', '.join(labels[:-1])} and {labels[-1]}"


def _genre_order(phrase: str) -> int:
    return list(GENRES).index(phrase) if phrase in GENRES else -1


def _is_whole(kind: ItemKind) -> pl.Expr:
    """A phrase is whole if it fills a field, or stands free in several texts. In a work's title it must name a series."""
    is_free = (pl.col("fragment") < MOSTLY) & (pl.col("bound") < MOSTLY) & (pl.col("n_texts") >= LEAST_TEXTS)
    is_placed = pl.col("opens") + pl.col("alone") >= MOSTLY if kind.titles else pl.lit(True)
    return (is_free & is_placed) | (pl.col("fills") >= SELDOM)


def _is_readable(term: Term, words: list[Word], language: str) -> bool:
    """Not an abbreviation, a code or a vague word."""
    if all(word["word_class"] == NUMBER or word["word"] in _vague(language) for word in words):
        return False
    if language == ENGLISH and (term["shouts"] or 0) > 0.5 and any(word["is_garbled"] for word in words):
        return False
    return term["source"] == Source.TAG or sum(letter.isalpha() for word in words for letter in word["word"]) >= 2


def _is_private(term: Term, words: list[Word]) -> bool:
    """A first name on its own, or the full name of someone whom few users saw."""
    return words[0]["is_given"] and (len(words) == 1 or (words[-1]["is_person"] and term["most_users"] < PUBLIC_USERS))


def _label(term: Term, phrase: str, words: list[Word], kind: ItemKind, is_name: bool, is_thing: bool) -> str | None:
    is_tag, last = term["source"] == Source.TAG, words[-1]["word_class"]
    if kind.titles:
        is_series = len(words) > 1 or last == NAME or (term["fills"] or 0) + (term["alone"] or 0) >= MOSTLY
        return combined_label([phrase], kind) if is_tag or is_series else None
    if not is_tag and not _is_noun_phrase(term, words, kind, is_name, is_thing):
        return None
    if kind.things and not is_thing and not (is_tag and words[-1]["is_plural"]):
        return combined_label([phrase], kind)
    if words[0]["word_class"] == NAME and (term["after_the"] or 0) >= 0.4:
        return f"the {phrase}"
    # One is into "excavators", not "excavator". A tag of several words may be a name.
    *modifiers, head = phrase.split()
    is_counted = (term["is_counted"] or 0) >= SELDOM / 2
    return (
        phrase if is_name or (is_tag and modifiers) else " ".join([*modifiers, plural(head, is_counted, kind.things)])
    )


def _is_noun_phrase(term: Term, words: list[Word], kind: ItemKind, is_name: bool, is_thing: bool) -> bool:
    *modifiers, last = (word["word_class"] for word in words)
    if term["fills"] >= SELDOM or (is_name and modifiers and not kind.things):
        return True
    if term["has_function"] or not set(modifiers) <= {NOUN, NAME, MODIFIER}:
        return False
    if not kind.things:
        return last in (NOUN, NAME) and term["closes"] >= SELDOM and (is_name or term["as_verb"] < SELDOM)
    # A theme, as "Christmas" is, spans several things. "Bread" in a shop that sells only bread bins does not.
    is_theme = last in (NOUN, NAME, MODIFIER) and term["fragment"] < 0.5 and term["spans_head"] < SELDOM
    return (is_thing and last in (NOUN, VERB)) or (
        is_theme and not any(word["word"] in word_list("qualities") for word in words)
    )


def _foreign_label(term: Term, phrase: str, kind: ItemKind, is_name: bool) -> str | None:
    """Without word classes, only tags, names and single words are safe, and the phrases of unspaced scripts."""
    joined = re.sub(f"(?<={UNSPACED}) (?={UNSPACED})", "", phrase)
    is_safe = (
        term["source"] == Source.TAG or is_name or term["fills"] >= SELDOM or (" " not in joined and not kind.titles)
    )
    return joined if is_safe else None


@cache
def _vague(language: str) -> frozenset[str]:
    from wordfreq import available_languages, top_n_list

    english = {
        form for word in word_list("vague") + word_list("qualities") for form in (word, f"{word}s", plural(word, True))
    }
    return frozenset(
        english
        | set(top_n_list(language, COMMON_WORDS) if language != ENGLISH and language in available_languages() else ())
    )
