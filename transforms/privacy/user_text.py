"""Scrubs what users typed: contact details, then any word that is likely part of a person's name."""

from string import ascii_lowercase

import polars as pl

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy.contacts import replace_exposed_contacts, scrub_contacts
from personaworlds.transforms.privacy.cues import CUES
from personaworlds.transforms.privacy.full_names import find_full_names, in_names
from personaworlds.transforms.privacy.lexicon import folded, word_lists
from personaworlds.transforms.privacy.name_lists import hide_names, name_list
from personaworlds.transforms.privacy.spacy_ner import replace_people
from personaworlds.transforms.privacy.tokens import after, after_initial, before, split_words
from personaworlds.transforms.privacy.unknown_words import unexplained_words

usage, word, gap, capital = pl.col("usage"), pl.col("word"), pl.col("gap"), pl.col("capital")
letters, name = pl.col("letters"), pl.col("name")
listed = pl.col("given") | pl.col("family")
common = pl.col("common_given") | pl.col("common_family")

ELONGATED = "|".join(["haha", "lolo", *(letter * 3 for letter in ascii_lowercase)])


def scrub_user_text(texts: pl.Series, privacy: PrivacySettings) -> pl.Series:
    """Replaces contact details and names with placeholders. All texts become null if the settings drop user text."""
    texts = texts.cast(pl.String)
    distinct = texts.drop_nulls().unique()
    if privacy.user_text == "drop" or distinct.is_empty():
        return texts.clear(len(texts))
    scrubbed = scrub_contacts(distinct, is_user_text=True)
    if privacy.spacy_model:
        scrubbed = replace_people(scrubbed, privacy)
    scrubbed = replace_exposed_contacts(_without_names(scrubbed, privacy))
    return texts.replace_strict(distinct, scrubbed, return_dtype=pl.String)


def _without_names(texts: pl.Series, privacy: PrivacySettings) -> pl.Series:
    words = split_words(texts)
    full_names = find_full_names(words).filter(~pl.col("term").is_in(name_list(privacy.keep_names).terms.implode()))
    by_itself = _name_by_itself(unexplained_words(words)) & ~_is_month() & ~_is_library()
    words = words.with_columns(in_place=_in_place())
    words = words.with_columns(name=((in_names(full_names) | by_itself) & ~pl.col("in_place")) | _follows_cue())
    words = words.with_columns(name=name | (_rest_of_name() & ~pl.col("in_place")))
    return hide_names(texts, words, name | _joins_names(), privacy)


def _is_month() -> pl.Expr:
    """Whether a word is a month in a date: "14 March", "3rd of May", "June 2020", "April 5th", "since August"."""
    cues, next_gap = word_lists("cues.txt"), gap.shift(-1, fill_value="")
    has_day = gap.str.contains(r"\b[0-3]?\d\.?[ -]?$")
    ends_day = word.is_in(cues["after_days"]) & has_day
    after_day = has_day | (before(ends_day | (word.is_in(cues["after_days"]) & before(ends_day))) & (gap == " "))
    before_number = next_gap.str.contains(r"^,? (?:(?:19|20)\d\d\b|[0-3]?\d(?:$|[^\d ]))")
    in_period = before(word.is_in(cues["before_months"])) & gap.is_in([" ", "-"]) & ~next_gap.str.contains("^['’]")
    months = pl.select(folded(pl.lit(pl.Series(CUES["month"])))).to_series().implode()
    return word.is_in(months) & (after_day | before_number | in_period)


def _in_place() -> pl.Expr:
    """Whether a word is half of a well-known place's name, as "Hong" and "York" often are."""
    ends_place = (word.shift() + "-" + word).is_in(word_lists("cues.txt")["places"]).fill_null(False) & (gap == " ")
    return ends_place | after(ends_place)


def _is_library() -> pl.Expr:
    """Whether a word names a library, as both do in "Node.js/Express"."""
    is_library = after((gap == ".") & (word == "js")) | (before((gap == ".") & (word == "js")) & (gap == "/"))
    return is_library & ~common


def _name_by_itself(unexplained: pl.Expr) -> pl.Expr:
    """Whether a word is a name on its own. The more often it is a name, the less it needs a telling capital."""
    titled = capital & ~pl.col("all_caps")
    starts_sentence = ~before(word != "") | gap.str.contains(r"[.!?\n\d]")
    beside_capital = before(capital & (letters > 1) & ~starts_sentence) | after(capital & (gap == " "))
    stands_out = titled & ~starts_sentence & ~beside_capital
    after_determiner = before(word.is_in(word_lists("cues.txt")["determiners"])) & (gap == " ")
    if_listed = (
        (usage == "proper")
        | ((usage == "unknown") & (titled | (letters > 2)))
        | ((usage == "either") & (titled | (pl.col("common_given") & ~after_determiner)))
        | ((usage == "ordinary") & common & stands_out)
    )
    if_unlisted = (
        ((usage == "proper") & (letters > 2))
        | ((usage == "unknown") & (titled | unexplained))
        | ((usage == "either") & stands_out)
    )
    as_word = (letters > 1) & ~word.str.contains(ELONGATED) & ((listed & if_listed) | (if_unlisted & ~after_determiner))
    as_hashtag = (letters == 0) & common & (usage == "proper")
    return as_word | as_hashtag


def _follows_cue() -> pl.Expr:
    """Whether a word follows a cue such as "Dr", "my name is" or "thanks"."""
    cues = word_lists("cues.txt")
    certain = before(word.is_in(cues["titles"]) | ((word == "is") & before(word == "name")))
    likely = before(word.is_in(cues["introductions"]))
    return (letters > 1) & (
        (certain & gap.is_in([" ", ".", ". ", ": "]) & (capital | (usage != "ordinary")))
        | (likely & gap.is_in([" ", ", "]) & capital & common)
    )


def _rest_of_name() -> pl.Expr:
    """Whether an ambiguous word is next to a name, and so part of it."""
    adjacent = gap.is_in([" ", "-"]) | after_initial()
    doubtful = (letters > 1) & ((usage == "unknown") | ((usage != "ordinary") & (capital | listed)))
    particle = word.is_in(word_lists("cues.txt")["particles"]) & (gap == " ")
    follows = (before(name) | before(particle & before(name))) & adjacent & (doubtful | (capital & pl.col("family")))
    leads = doubtful | (capital & pl.col("given")) | word.is_in(word_lists("cues.txt")["stage_names"])
    return follows | (after(name & adjacent) & leads)


def _joins_names() -> pl.Expr:
    """Whether a word is a "J." or a "van" between two parts of a name, or an initial after a name."""
    link = (letters == 1) | word.is_in(word_lists("cues.txt")["particles"])
    between = link & after(name & gap.is_in([" ", ". "]))
    return before(name) & (gap == " ") & (between | (capital & (letters == 1) & ~word.is_in(["i", "a"])))
