"""Runs Presidio's recognizers behind a vectorized prefilter, without a language model or a network call."""

import logging
import re
import threading
import time
from collections.abc import Iterator
from functools import cache
from typing import Any

import polars as pl

from personaworlds.schemas.package_data import read_toml
from personaworlds.transforms.text.columns import map_where
from personaworlds.transforms.text.placeholders import REDACTED, Span, replace_spans

# Below this lie Presidio's "very weak" guesses, such as any nine digits for a social security number.
MIN_SCORE = 0.3

# Some of Presidio's patterns take quadratic time, so a long text is read in windows that overlap by more than a match.
WINDOW, OVERLAP = 1000, 300

# The `kind` and `screen` (prefilter pattern) of each recognizer, by its class name.
RECOGNIZERS = read_toml(__package__, "recognizers.toml")

_loading = threading.Lock()


def prefilter(texts: pl.Series) -> pl.DataFrame:
    """A boolean column per recognizer: whether it could find anything in each text."""
    return pl.DataFrame({name: texts.str.contains(entry["screen"]) for name, entry in RECOGNIZERS.items()})


def replace_recognized(texts: pl.Series) -> pl.Series:
    may_match = prefilter(texts)
    is_candidate = may_match.select(pl.any_horizontal(pl.all())).to_series()
    names = ([name for name, passed in row.items() if passed] for row in may_match.filter(is_candidate).to_dicts())
    return map_where(texts, is_candidate, lambda some: pl.Series(map(_scrub, some, names), dtype=pl.String))


def _scrub(text: str, names: list[str]) -> str:
    with _loading:
        _recognizers()
    try:
        return replace_spans(text, [span for name in names for span in recognize(text, name)])
    except Exception:  # Whatever went wrong, the text was not checked. The error may quote it, so is not logged.
        return REDACTED


def recognize(text: str, name: str) -> Iterator[Span]:
    """The spans that one recognizer finds in the text, without the prefilter."""
    kind = RECOGNIZERS[name]["kind"]
    for offset in range(0, max(len(text) - OVERLAP, 1), WINDOW - OVERLAP):
        window = text[offset : offset + WINDOW]
        for found in _analyze(_recognizers()[name], window):
            if found.score >= MIN_SCORE and (kind != "URL" or _is_whole_domain(window, found.start, found.end)):
                yield Span(offset + found.start, offset + found.end, kind)


def _analyze(recognizer: Any, text: str) -> list[Any]:
    """Runs a recognizer, and raises if it took long enough to time out: Presidio skips such a pattern silently."""
    from presidio_analyzer import pattern_recognizer

    started = time.process_time()
    found = recognizer.analyze(text, recognizer.supported_entities)
    if time.process_time() - started >= pattern_recognizer.REGEX_TIMEOUT_SECONDS:
        raise TimeoutError
    return found


def _is_whole_domain(text: str, start: int, end: int) -> bool:
    """Whether a URL match is a real domain, unlike the "Mr.Be" of "Mr.Bean" or the "done.It" of two sentences."""
    return bool(re.search(r"[a-zA-Z0-9]\.[a-z]{2}", text[start:end])) and not text[end : end + 1].isalpha()


@cache
def _recognizers() -> dict[str, Any]:
    from presidio_analyzer import predefined_recognizers

    # Some recognizers quote the text in their log lines.
    logging.getLogger("presidio-analyzer").disabled = True
    recognizers = {name: getattr(predefined_recognizers, name)() for name in RECOGNIZERS}
    # The stock check of an address's domain downloads the public suffix list. Treat every domain as valid instead.
    recognizers["EmailRecognizer"].validate_result = lambda _: True
    # With no region, only numbers with a country code match. National ones are left to our own patterns.
    recognizers["PhoneRecognizer"].supported_regions = ("ZZ",)
    return recognizers
