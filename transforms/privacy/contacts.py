"""Replaces contact details with placeholders such as `<EMAIL>`, and looks for any that are left."""

import polars as pl

from personaworlds.transforms.privacy.contact_patterns import CLOSE, OPEN, PATTERNS, replace_patterns
from personaworlds.transforms.privacy.presidio import RECOGNIZERS, replace_recognized
from personaworlds.transforms.text.columns import map_non_ascii, map_where
from personaworlds.transforms.text.placeholders import REDACTED

# Characters that hide a detail from a pattern but not from a reader: zero-width, full-width and styled ones.
INVISIBLE = f"[\u00ad\u200b\u200c\u200e\u200f\u202a-\u202e\u2060\ufeff{OPEN}{CLOSE}]"
OBFUSCATED = f"{INVISIBLE}|[\u2000-\u200a\u202f\ufe6b\uff01-\uff5e\U0001d400-\U0001d7ff]"

# Replacing one detail can expose the next, as in "@one@two". Ordinary text needs no second round.
MAX_ROUNDS = 3


def scrub_contacts(texts: pl.Series, is_user_text: bool = False) -> pl.Series:
    """Replaces contact details with placeholders. Nulls stay null. `is_user_text` adds looser address patterns."""
    texts = texts.cast(pl.String)
    plain = _normalized(texts)
    scrubbed = map_where(plain, plain.str.contains(_any_prefilter()), lambda some: _scrub(some, is_user_text))
    # A text without contact details keeps its own characters.
    return scrubbed.zip_with(scrubbed.ne_missing(plain), texts)


def has_contact_details(texts: pl.Series) -> pl.Series:
    """Whether each text holds something that can only be a contact detail. False for nulls."""
    plain = _normalized(texts.cast(pl.String))
    return map_where(plain, plain.str.contains(_any_prefilter(certain=True)), _replace_certain).ne_missing(plain)


def replace_exposed_contacts(texts: pl.Series) -> pl.Series:
    """Replaces details that new placeholders have exposed. A text with any left after `MAX_ROUNDS` is redacted."""
    for rounds_left in reversed(range(MAX_ROUNDS + 1)):
        rows = has_contact_details(texts).arg_true()
        if rows.is_empty():
            break
        texts = texts.clone().scatter(rows, _replace_certain(texts.gather(rows)) if rounds_left else REDACTED)
    return texts


def _any_prefilter(certain: bool = False) -> str:
    """One cheap regex that joins all prefilters (our `hint`s, Presidio's `screen`s). Most texts need no other scan."""
    hints = [entry.hint for entry in PATTERNS if entry.certain or not certain]
    screens = [] if certain else [recognizer["screen"] for recognizer in RECOGNIZERS.values()]
    return "|".join(f"(?:{hint})" for hint in hints + screens)


def _scrub(texts: pl.Series, is_user_text: bool) -> pl.Series:
    texts = replace_patterns(texts, (entry for entry in PATTERNS if entry.first))
    texts = replace_recognized(texts)
    others = (entry for entry in PATTERNS if not entry.first and (is_user_text or not entry.typed))
    return replace_exposed_contacts(replace_patterns(texts, others))


def _replace_certain(texts: pl.Series) -> pl.Series:
    return replace_patterns(texts, (entry for entry in PATTERNS if entry.certain))


def _normalized(texts: pl.Series) -> pl.Series:
    def normalize(some: pl.Series) -> pl.Series:
        return some.str.replace_all(INVISIBLE, "").str.normalize("NFKC")

    return map_non_ascii(texts, lambda non_ascii: map_where(non_ascii, non_ascii.str.contains(OBFUSCATED), normalize))
