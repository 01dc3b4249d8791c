"""Replaces contact details with typed placeholders, and looks for any that are left."""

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


def scrub_contacts(texts: pl.Series, typed: bool = False) -> pl.Series:
    """Nulls stay null. `typed` adds the looser address patterns, meant for what users typed."""
    texts = texts.cast(pl.String)
    plain = _normalized(texts)
    scrubbed = map_where(plain, plain.str.contains(_any_hint()), lambda hinted: _scrub(hinted, typed))
    # A text without contact details keeps its own characters.
    return scrubbed.zip_with(scrubbed.ne_missing(plain), texts)


def has_contact_details(texts: pl.Series) -> pl.Series:
    """Whether each text holds something that can only be a contact detail. False for nulls."""
    plain = _normalized(texts.cast(pl.String))
    return map_where(plain, plain.str.contains(_any_hint(certain=True)), _replace_certain).ne_missing(plain)


def rescan(texts: pl.Series) -> pl.Series:
    """Replaces details that new placeholders have exposed. A text that would still fail a check is redacted whole."""
    for rounds_left in reversed(range(MAX_ROUNDS + 1)):
        rows = has_contact_details(texts).arg_true()
        if rows.is_empty():
            break
        texts = texts.clone().scatter(rows, _replace_certain(texts.gather(rows)) if rounds_left else REDACTED)
    return texts


def _any_hint(certain: bool = False) -> str:
    """A cheap prefilter for all patterns. Most texts do not match it, and cost only this one scan."""
    hints = [entry.hint for entry in PATTERNS if entry.certain or not certain]
    screens = [] if certain else [recognizer["screen"] for recognizer in RECOGNIZERS.values()]
    return "|".join(f"(?:{hint})" for hint in hints + screens)


def _scrub(texts: pl.Series, typed: bool) -> pl.Series:
    texts = replace_patterns(texts, (entry for entry in PATTERNS if entry.first))
    texts = replace_recognized(texts)
    others = (entry for entry in PATTERNS if not entry.first and (typed or not entry.typed))
    return rescan(replace_patterns(texts, others))


def _replace_certain(texts: pl.Series) -> pl.Series:
    return replace_patterns(texts, (entry for entry in PATTERNS if entry.certain))


def _normalized(texts: pl.Series) -> pl.Series:
    def normalize(some: pl.Series) -> pl.Series:
        return some.str.replace_all(INVISIBLE, "").str.normalize("NFKC")

    return map_non_ascii(texts, lambda wide: map_where(wide, wide.str.contains(OBFUSCATED), normalize))
