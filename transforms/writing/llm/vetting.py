"""Whether a model's line may go into a release."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

import polars as pl

from personaworlds.schemas.package_data import read_toml
from personaworlds.transforms.privacy.contacts import has_contact_details, scrub_contacts
from personaworlds.transforms.privacy.full_names import find_full_names
from personaworlds.transforms.privacy.sensitive import is_sensitive
from personaworlds.transforms.privacy.tokens import split_words
from personaworlds.transforms.text.tokenizer import LETTERS, phrases_in

# Brackets are how slots and placeholders look. Control characters are no text at all.
MARKUP = re.compile(r"[<>{}\[\]\x00-\x09\x0b-\x1f\x7f\ufffd]")
# Two people may both say "Thanks, see you then!". A longer line that comes twice in one reply is a model in a loop.
LONGEST_STOCK_LINE = 40


class RejectReason(StrEnum):
    BLANK = "blank"
    TOO_SHORT = "too_short"
    TOO_LONG = "too_long"
    MARKUP = "markup"
    REFUSED = "refused"
    LOST_DETAIL = "lost_detail"
    OFF_PLAN = "off_plan"
    CONTACT_DETAILS = "contact_details"
    PERSON_NAMED = "person_named"
    SENSITIVE = "sensitive"
    REPEATED = "repeated"
    NOT_A_NAME = "not_a_name"


@dataclass(frozen=True)
class Slot:
    key: str
    longest: int
    shortest: int = 1
    keep: Sequence[str] = ()
    """The line holds all of these, capitals aside."""
    one_of: Sequence[str] = ()
    """The line holds one of these as whole words, if any are given."""
    avoid: Sequence[str] = ()
    """The line holds none of these."""
    may_be_sensitive: bool = False


@dataclass(frozen=True)
class FilledSlot:
    slot: Slot
    text: str
    source: str
    """The data that the model was given."""


def tidy(text: str) -> str:
    return re.sub(r"[^\S\n]+", " ", text).replace("’", "'").strip()


def reject_reasons(lines: Sequence[FilledSlot]) -> list[RejectReason | None]:
    """Why each line is rejected, or None.

    A line that scrubbing would change is rejected, since a placeholder has no place in invented prose.
    """
    if not lines:
        return []
    texts = pl.Series([line.text for line in lines])
    found = dict.fromkeys(is_sensitive(texts).arg_true(), RejectReason.SENSITIVE)
    found = {row: reason for row, reason in found.items() if not lines[row].slot.may_be_sensitive}
    found |= dict.fromkeys(_repeats(lines), RejectReason.REPEATED)
    found |= dict.fromkeys(_with_unknown_names(lines, texts), RejectReason.PERSON_NAMED)
    has_contact = (scrub_contacts(texts) != texts) | has_contact_details(texts)
    found |= dict.fromkeys(has_contact.arg_true(), RejectReason.CONTACT_DETAILS)
    return [found.get(row) or _broken_constraint(line.slot, line.text) for row, line in enumerate(lines)]


def _repeats(lines: Sequence[FilledSlot]) -> list[int]:
    counts = Counter((line.source, line.text) for line in lines if len(line.text) > LONGEST_STOCK_LINE)
    return [row for row, line in enumerate(lines) if counts[line.source, line.text] > 1]


def _with_unknown_names(lines: Sequence[FilledSlot], texts: pl.Series) -> Iterator[int]:
    """The rows with a full name that the model was not given, as it may have been in a title or a hashtag."""
    words = split_words(texts)
    for row, first, last in find_full_names(words).select("row", "first", "last").iter_rows():
        if not all(word.lower() in lines[row].source.lower() for word in words["written"][first : last + 1]):
            yield row


def _broken_constraint(slot: Slot, text: str) -> RejectReason | None:
    lacks_cue = slot.one_of and not phrases_in(text, slot.one_of)
    broken = {
        RejectReason.BLANK: not re.search(LETTERS, text),
        RejectReason.TOO_SHORT: len(text) < slot.shortest,
        RejectReason.TOO_LONG: len(text) > slot.longest,
        RejectReason.MARKUP: MARKUP.search(text),
        RejectReason.REFUSED: phrases_in(text, cues("refusal")),
        RejectReason.LOST_DETAIL: not all(phrase.lower() in text.lower() for phrase in slot.keep),
        RejectReason.OFF_PLAN: lacks_cue or phrases_in(_without(text, slot.keep), slot.avoid),
    }
    return next((reason for reason, is_there in broken.items() if is_there), None)


def _without(text: str, phrases: Iterable[str]) -> str:
    """The text less these phrases, so that a topic called "stop motion" does not count as the cue "stop"."""
    for phrase in phrases:
        text = text.lower().replace(phrase.lower(), " ")
    return text


def without_article(label: str) -> str:
    """A label less its article, which a sentence may drop."""
    return label.removeprefix("the ")


@cache
def cues(name: str) -> tuple[str, ...]:
    return tuple(read_toml(__package__, "prompts/cues.toml")[name])
