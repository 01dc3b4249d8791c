"""Pseudonyms, scrubbed text and moved times, and measures of what can still be told from them."""

from transforms.privacy.contacts import find_contacts, scrub_contacts
from transforms.privacy.items import guarded_terms, redact_items
from transforms.privacy.keys import (
    PUBLIC_KEY,
    check_key,
    key_fingerprint,
    packed_pseudonyms,
    pseudonyms,
    pseudonyms_of_distinct,
)
from transforms.privacy.linkability import match_probes, pick_probes, uniqueness
from transforms.privacy.placeholders import count_redactions
from transforms.privacy.sensitive import is_sensitive
from transforms.privacy.spacy_people import check_spacy_model
from transforms.privacy.times import move_times
from transforms.privacy.user_text import scrub_user_text

__all__ = [
    "PUBLIC_KEY",
    "check_key",
    "check_spacy_model",
    "count_redactions",
    "find_contacts",
    "guarded_terms",
    "is_sensitive",
    "key_fingerprint",
    "match_probes",
    "move_times",
    "packed_pseudonyms",
    "pick_probes",
    "pseudonyms",
    "pseudonyms_of_distinct",
    "redact_items",
    "scrub_contacts",
    "scrub_user_text",
    "uniqueness",
]
