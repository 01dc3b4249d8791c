"""Finds passwords after a cue, and keys and tokens that have no known prefix. Each is judged by what it looks like."""

import re
from collections.abc import Iterator
from functools import cache

import polars as pl

from personaworlds.transforms.privacy.cues import CUES, PREFILTER, PYTHON, cue_pattern
from personaworlds.transforms.text.columns import map_where
from personaworlds.transforms.text.placeholders import PLACEHOLDER, Span, replace_spans

PASSWORD_CUES = ("password_cue", "seed_phrase_cue", "weak_password_cue")
PASSWORD_HINT = "|".join(cue_pattern(name, PREFILTER) for name in PASSWORD_CUES)
TOKEN_HINT = "[0-9][A-Za-z]+[0-9]"

# How much text after a cue is read, and how many words may come before the value: "password for the guest wifi is".
REACH, MOST_WORDS_BETWEEN = 300, 5
# The least length of a password that directly follows "password is", of any other, and of a token without a cue.
SHORTEST_ANNOUNCED, SHORTEST_OTHER, SHORTEST_TOKEN = 4, 6, 24
# So many plain words in a row, of which at most the first is a common one, are a passphrase.
PASSPHRASE_WORDS = 4

_COMMON = frozenset(CUES["not_a_password"])
_QUOTED = re.compile(r"""["“„«「]([^"“”»」\n]{1,80})["“”»」]|['‘`]([^'’`\n]{1,80})['’`](?!\w)""")
_VALUE = re.compile(r"[!-~]{4,}(?=[\u3000-\u9fff\uac00-\ud7af])|\S+")
_WORDS = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*(?: [^\W\d_]+(?:['’-][^\W\d_]+)*)*")
_NO_WORD = re.compile(r"[^\W\d_].*\d|\d.*[^\W\d_]|\d{4}|\w[!@#$%^&*_+=~]+\w|^[!@$%^&~]|[a-z]{2}[A-Z].*[a-z][A-Z]")
# Measures, years, dates, ranges, and the names of standards and products: "12-character", "SHA-256", "1Password".
_TERM = re.compile(
    r"(?i)\d+(?:st|nd|rd|th|[-+]?(?:char|digit|bit|letter|word|day|week|month|year|hour|min|time|step|factor)\S*)"
    r"|\d+(?:k?m|ft|mi|kg|[mgt]b|usd|eur|gbp)|(?:19|20)\d\ds?(?:[-/.]\d+)*|\d\d?[-/.]\d+(?:[-/.]\d+)?|[$€£][\d.,]+|\d+(?:,\d{3})+|#\w+"
    r"|(?:sha|aes|md|rsa|wpa|pbkdf|argon|base|oauth|utf|fido|win|windows|ios|covid)-?\d{1,4}|1password"
)
_INFLECTED = re.compile(r"\w{3}(?:ed|ing|ly|able|ible)$")
_RUN = re.compile(rf"(?<![#A-Za-z0-9+/_-])[A-Za-z0-9+/_-]{{{SHORTEST_TOKEN},}}=*")
_HEX = re.compile(r"(?:0x)?[0-9a-fA-F]{32,}")


def replace_passwords(texts: pl.Series) -> pl.Series:
    """Replaces the value that follows a cue."""

    def replace(some: pl.Series) -> pl.Series:
        # polars finds the cues in a long text many times faster than `re` does.
        cues = some.str.extract_all(PASSWORD_HINT).to_list()
        return pl.Series([_without(text, _passwords(text, found)) for text, found in zip(some, cues, strict=True)])

    return map_where(texts, texts.str.contains(PASSWORD_HINT), replace)


def replace_tokens(texts: pl.Series) -> pl.Series:
    """Replaces long runs of random letters and digits."""
    has_token = texts.str.contains(TOKEN_HINT)
    return map_where(texts, has_token, lambda some: pl.Series([_without(text, _tokens(text)) for text in some]))


def _without(text: str, secrets: Iterator[tuple[int, int]]) -> str:
    return replace_spans(text, (Span(start, end, "SECRET") for start, end in secrets))


def _tokens(text: str) -> Iterator[tuple[int, int]]:
    for run in _RUN.finditer(text):
        pieces = re.findall("[a-z]+|[A-Z]+|[0-9]+", run[0])
        # A slug or a name in CamelCase has whole words, and so few pieces for its length.
        letters_per_piece = 3 if run[0].isalnum() and run[0].islower() else 2
        if (letters_per_piece * len(pieces) >= len(run[0]) and not run[0].isupper()) or _HEX.fullmatch(run[0]):
            yield run.span()


def _passwords(text: str, written_cues: list[str]) -> Iterator[tuple[int, int]]:
    places = {found.start() for written in set(written_cues) for found in re.finditer(re.escape(written), text)}
    for cue in filter(None, (_cue().match(text, place) for place in places)):
        rest, is_sure = text[cue.end() : cue.end() + REACH], cue.lastgroup != "weak_password_cue"
        is_general = _indefinite().search(text, max(cue.start() - 20, 0), cue.start())
        for start, is_announced, is_adjacent in _value_starts(rest):
            may_be_word = is_sure and is_announced and not is_general
            if not (is_sure or is_adjacent or is_announced):
                continue
            if length := _value_length(rest[start:], may_be_word, cue.lastgroup == "seed_phrase_cue"):
                first = cue.end() + start
                # A key may be longer than what was read.
                runs_on = re.match(r"\S*", text[first + length :]) if start + length == REACH else None
                yield first, first + length + (runs_on.end() if runs_on else 0)
                break


def _value_starts(rest: str) -> Iterator[tuple[int, bool, bool]]:
    """Where a value could start after a cue, whether an "is" or a colon announces it, and whether it is adjacent."""
    adjacent, after_user, about, changed = _links()
    if link := adjacent.match(rest):
        yield link.end(), bool(link["announces"]), True
    if link := after_user.match(rest):
        yield link.end(), False, True
    if link := about.match(rest):
        yield link.end(), True, False
    if link := changed.match(rest):
        yield link.end(), False, False


def _value_length(rest: str, may_be_word: bool, is_phrase: bool) -> int:
    """The length of the password that `rest` starts with, or 0."""
    if re.match(PLACEHOLDER, rest) or not (token := _VALUE.match(rest)):
        return 0
    quoted = _QUOTED.match(rest)
    if quoted and may_be_word:
        return quoted.end()
    value = token[0].rstrip(".,;:)]}")
    bare = value.strip("\"'“”‘’`([!?")
    if len(bare) >= (SHORTEST_ANNOUNCED if may_be_word else SHORTEST_OTHER) and _NO_WORD.search(bare):
        is_address = re.fullmatch(r"[\w.+-]+@[\w.-]+\.[a-z]{2,}", bare)
        return 0 if _TERM.fullmatch(bare) or (is_address and not may_be_word) else len(value)
    if not may_be_word or not (run := _WORDS.match(rest)):
        return 0
    words = run[0].split(" ")
    is_common = [word.lower().replace("’", "'") in _COMMON or bool(_INFLECTED.search(word)) for word in words]
    if is_phrase:
        return run.end() if len(words) >= 2 * PASSPHRASE_WORDS else 0
    n_plain = next((place for place, common in enumerate(is_common) if place and common), len(words))
    if n_plain >= PASSPHRASE_WORDS and not _INFLECTED.search(words[0]):
        return len(" ".join(words[:n_plain]))
    is_question = token[0].endswith("?")
    return 0 if is_common[0] or is_question or len(words[0]) < SHORTEST_ANNOUNCED else len(value)


@cache
def _cue() -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{name}>{cue_pattern(name, PYTHON)})" for name in PASSWORD_CUES))


@cache
def _indefinite() -> re.Pattern[str]:
    return re.compile(rf"{cue_pattern('indefinite', PYTHON)} (?:\w+ )?$")


@cache
def _links() -> tuple[re.Pattern[str], ...]:
    """What leads from a cue to its value: "password: X", "login: jo / X", "password for Y is X", "password to X"."""
    verb = cue_pattern("linking_word", PYTHON)
    announces = rf"(?: *(?:{verb}|=>|->|[:=→]))+(?: (?i:now|still|just|simply)\b)?"
    about = r"(?i:for|to|of|on|at|für|zum|vom|pour|du|de|del|para|do|da|di|voor|от|для)"
    return (
        re.compile(rf"(?:['’]s|[\"'])?(?:(?P<announces>{announces})\s*|\s+(?:[-–] )?)"),
        re.compile(r":? +\S+ ?[/|] ?"),
        re.compile(rf" {about}(?: [\w'’.@<>-]+){{1,{MOST_WORDS_BETWEEN}}}?{announces}\s*"),
        re.compile(r"(?: \w+){0,2} (?i:to|as|auf|zu|en|por|para) "),
    )
