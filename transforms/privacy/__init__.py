"""Pseudonyms (`keys`), scrubbing (`contacts`, `user_text`, `item_text`), time shifts, erasure and linkability."""

from personaworlds.transforms.privacy.contacts import find_contacts, scrub_contacts
from personaworlds.transforms.privacy.item_text import redact_items, restricted_terms
from personaworlds.transforms.privacy.keys import PUBLIC_KEY, check_key, key_fingerprint, pseudonyms
from personaworlds.transforms.privacy.linkability import match_probes, pick_probes, uniqueness
from personaworlds.transforms.privacy.sensitive import is_sensitive
from personaworlds.transforms.privacy.spacy_ner import check_spacy_model
from personaworlds.transforms.privacy.user_text import scrub_user_text
from personaworlds.transforms.text.placeholders import count_redactions

__all__ = [
    "PUBLIC_KEY",
    "check_key",
    "check_spacy_model",
    "count_redactions",
    "find_contacts",
    "is_sensitive",
    "key_fingerprint",
    "match_probes",
    "pick_probes",
    "pseudonyms",
    "redact_items",
    "restricted_terms",
    "scrub_contacts",
    "scrub_user_text",
    "uniqueness",
]
