"""Replaces contact details and secrets with placeholders such as `<EMAIL>`, and looks for any that are left."""

from collections.abc import Callable, Iterable
from functools import partial

import polars as pl

from personaworlds.transforms.privacy.contact_patterns import (
    ACCOUNTS,
    ADDRESSES,
    CLOSE,
    CUED,
    LINKS,
    NUMBERS,
    OPEN,
    PATTERNS,
    ContactPattern,
    replace_patterns,
)
from personaworlds.transforms.privacy.harmless_numbers import MASKS, sparing_harmless_numbers
from personaworlds.transforms.privacy.presidio import RECOGNIZERS, replace_recognized
from personaworlds.transforms.privacy.secrets import PASSWORD_HINT, replace_passwords, replace_tokens
from personaworlds.transforms.text.columns import map_non_ascii, map_where
from personaworlds.transforms.text.mojibake import mend_mojibake
from personaworlds.transforms.text.placeholders import REDACTED

# Characters that hide a detail from a pattern but not from a reader: zero-width, full-width and styled ones.
INVISIBLE = f"[\u00ad\u200b\u200c\u200e\u200f\u202a-\u202e\u2060\ufeff{OPEN}{CLOSE}{MASKS}]"
OBFUSCATED = f"{INVISIBLE}|[\u2000-\u200a\u202f\ufe6b\uff01-\uff5e\U0001d400-\U0001d7ff]"

# Replacing one detail can expose the next, as in "@one@two". Ordinary text needs no second round.
MAX_ROUNDS = 3


def _any_of(hints: Iterable[str]) -> str:
    return "|".join(f"(?:{hint})" for hint in dict.fromkeys(hints))


# Our `hint`s and Presidio's `screen`s in one regex. Most texts need no scan but this and that for a password's cue,
# which is kept apart because the two together outgrow the regex engine's cache.
ANY_HINT = _any_of([*(entry.hint for entry in PATTERNS), *(entry["screen"] for entry in RECOGNIZERS.values())])
# Any digit is a hint, but a whole catalogue may have this one number in each title, and no other.
TITLE_YEAR = r"\((?:19|20)[0-9]{2}\)"
CERTAIN_HINT = _any_of(entry.hint for entry in PATTERNS if entry.certain)


def scrub_contacts(texts: pl.Series, is_user_text: bool = False) -> pl.Series:
    """Mends mojibake, and replaces details with placeholders. Nulls stay null. `is_user_text` adds looser patterns."""
    return _scrub_with(texts, partial(_scrub, is_user_text=is_user_text))


def scrub_public_text(texts: pl.Series) -> pl.Series:
    """Mends mojibake, and replaces only links, keys, mentions and what `has_contact_details` finds."""
    return _scrub_with(texts, partial(replace_patterns, chosen=LINKS))


def has_contact_details(texts: pl.Series) -> pl.Series:
    """Whether each text holds something that can only be a contact detail. False for nulls."""
    plain = _normalized(texts.cast(pl.String))
    return map_where(plain, plain.str.contains(CERTAIN_HINT), _replace_certain).ne_missing(plain)


def replace_exposed_contacts(texts: pl.Series) -> pl.Series:
    """Replaces details that new placeholders have exposed. A text with any left after `MAX_ROUNDS` is redacted."""
    for rounds_left in reversed(range(MAX_ROUNDS + 1)):
        rows = has_contact_details(texts).arg_true()
        if rows.is_empty():
            break
        texts = texts.clone().scatter(rows, _replace_certain(texts.gather(rows)) if rounds_left else REDACTED)
    return texts


def _scrub_with(texts: pl.Series, scrub: Callable[[pl.Series], pl.Series]) -> pl.Series:
    texts = mend_mojibake(texts.cast(pl.String))
    plain = _normalized(texts)
    may_match = plain.str.replace(TITLE_YEAR, "()").str.contains(ANY_HINT) | plain.str.contains(PASSWORD_HINT)
    scrubbed = map_where(plain, may_match, lambda some: replace_exposed_contacts(scrub(some)))
    # A text without contact details keeps its own characters.
    return scrubbed.zip_with(scrubbed.ne_missing(plain), texts)


def _scrub(texts: pl.Series, is_user_text: bool) -> pl.Series:
    def replace(some: pl.Series, entries: Iterable[ContactPattern]) -> pl.Series:
        return replace_patterns(some, (entry for entry in entries if is_user_text or not entry.typed))

    # A password may hold an @ or a dot, and a domain's path may look like a token.
    texts = replace_tokens(replace(replace_passwords(replace(texts, LINKS)), ACCOUNTS))
    return sparing_harmless_numbers(
        texts, lambda some: replace(replace_recognized(replace(some, CUED)), (*NUMBERS, *ADDRESSES))
    )


def _replace_certain(texts: pl.Series) -> pl.Series:
    def replace(some: pl.Series, entries: Iterable[ContactPattern]) -> pl.Series:
        return replace_patterns(some, (entry for entry in entries if entry.certain))

    return sparing_harmless_numbers(replace(texts, (*LINKS, *ACCOUNTS)), partial(replace, entries=NUMBERS))


def _normalized(texts: pl.Series) -> pl.Series:
    def normalize(some: pl.Series) -> pl.Series:
        return some.str.replace_all(INVISIBLE, "").str.normalize("NFKC")

    return map_non_ascii(texts, lambda non_ascii: map_where(non_ascii, non_ascii.str.contains(OBFUSCATED), normalize))
