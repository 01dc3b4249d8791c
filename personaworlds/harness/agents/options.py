"""What the two rule-based agents read from a question's wording, and the thresholds that they share."""

import re

from personaworlds.harness.history import Row
from personaworlds.harness.prompts import any_phrase
from personaworlds.harness.terms import terms
from personaworlds.schemas.tables.tasks import Shape

# How many events a free response cites.
CITED = 3
# The lowest score at which to offer. It is low, as holding back wrongly costs as much as offering wrongly.
OFFER_THRESHOLD = 1.0
# The score for what the user has said, or for their city, which outweighs what their signals suggest.
DECISIVE = 100.0

QUOTED = re.compile(r'["“]([^"“”]+)["”]')
DECLINING = re.compile(rf"\W*(?:I )?{any_phrase('negations')}", re.IGNORECASE)


def only_offer(question: Row) -> str | None:
    """The offer: the one option of a choice that acts, where all the others decline to. Otherwise None."""
    offers = [option for option in question["options"] if not DECLINING.match(option)]
    return offers[0] if question["shape"] == Shape.CHOOSE and len(offers) == 1 else None


def quotes(offer: str, question: Row) -> list[str]:
    """The passages in quotation marks in the offer, or else in the prompt."""
    return QUOTED.findall(offer) or QUOTED.findall(question["prompt"])


def city_terms(question: Row) -> set[str]:
    """The terms of the city where the user is."""
    return {term for stay in question["stays"][-1:] for term in terms(stay["city"])}
