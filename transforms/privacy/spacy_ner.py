"""Optional named-entity recognition of people in user text, by the spaCy model that the settings name."""

import re
import threading
from functools import cache
from typing import Any

import polars as pl

from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy.name_lists import name_list
from personaworlds.transforms.text.placeholders import PLACEHOLDER, REDACTED, Span, replace_spans

# What spaCy's pipelines call a person, from language to language.
PERSON_LABELS = {"PERSON", "PER", "PRS", "PS", "persName"}

# spaCy does not promise that a pipeline can be shared between threads.
_in_use = threading.Lock()


def check_spacy_model(privacy: PrivacySettings) -> None:
    """Raises an `InputError` if the model cannot be loaded, so that a build fails before any work is done."""
    if privacy.spacy_model and privacy.user_text != "drop":
        _load(privacy.spacy_model)


def replace_people(texts: pl.Series, privacy: PrivacySettings) -> pl.Series:
    """Replaces the people that the model finds, but leaves the names on the owner's lists for those to decide."""
    listed = name_list(privacy.keep_names + privacy.remove_names).find(texts)
    with _in_use:
        nlp = _load(privacy.spacy_model)
        return pl.Series([_replace(text, nlp, listed.get(row, [])) for row, text in enumerate(texts)], dtype=pl.String)


def _replace(text: str, nlp: Any, listed: list[Span]) -> str:
    """Replaces the people in one text. Texts are not batched, as a batch could change the result."""
    try:
        people = [entity for entity in nlp(text).ents if entity.label_ in PERSON_LABELS]
    except Exception:  # The text was not checked. The error may quote it, so is not logged.
        return REDACTED
    people = [one for one in people if not any(s.start <= one.start_char and one.end_char <= s.end for s in listed)]
    placeholders = [Span(*found.span(), found[0].strip("<>")) for found in re.finditer(PLACEHOLDER, text)]
    return replace_spans(text, placeholders + [Span(person.start_char, person.end_char, "PERSON") for person in people])


@cache
def _load(model: str) -> Any:
    import spacy

    try:
        return spacy.load(model)
    except (OSError, ValueError, ImportError, AttributeError) as error:
        raise InputError(
            f"privacy.spacy_model: spaCy cannot load {model!r}. Install that model on every worker, give its folder, "
            "or leave the setting out."
        ) from error
