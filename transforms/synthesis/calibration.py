"""Sets how marked the synthetic people's tastes are, so that they get about as many claims as the log's users.

A drawn interest may be too faint to be found again, and a mix of tastes may show interests that were not drawn. Neither
can be worked out beforehand, so trial populations are drawn and their claims are counted.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.vocabulary import Kind, Polarity
from personaworlds.transforms import keyed_random
from personaworlds.transforms.claims import find_claims
from personaworlds.transforms.engagements import catalogue
from personaworlds.transforms.engagements.field_parsing.headers import ATTRIBUTES
from personaworlds.transforms.engagements.item_attributes import with_attributes
from personaworlds.transforms.in_memory import redacted_items, shard_on_topics
from personaworlds.transforms.privacy.packing import unpacked
from personaworlds.transforms.synthesis.people import draw_histories
from personaworlds.transforms.synthesis.population import Population
from personaworlds.transforms.topics import TopicModel

TRIAL_ROWS, LEAST_TRIAL_PEOPLE = 80_000, 40
# The values of `Population.emphasis` that are tried in turn, when a trial at 0 has too few claims, or too many.
RAISED, LOWERED = (0.5, 1.0), (-0.5, -1.0)
TOLERANCE = 0.05


def richness(claims: pl.DataFrame, n_users: int) -> float:
    """The geometric mean of the interests per user and the share of users with a like."""
    interests = claims.filter(kind=Kind.INTEREST)
    return float(np.sqrt(len(interests) * interests.filter(polarity=Polarity.LIKE)["user"].n_unique()) / n_users)


def calibrated(
    model: Population, topics: TopicModel, wanted: float, n_users: int, n_rows: int, settings: Settings
) -> Population:
    """`wanted` is the `richness` of a log of this size."""
    n_people = min(max(TRIAL_ROWS * n_users // n_rows, LEAST_TRIAL_PEOPLE), n_users)

    def excess(emphasis: float) -> float:
        return _trial(replace(model, emphasis=emphasis), topics, n_people, settings) - wanted

    last, at_last = 0.0, excess(0.0)
    if abs(at_last) <= TOLERANCE * wanted:
        return model
    for emphasis in RAISED if at_last < 0 else LOWERED:
        if (found := excess(emphasis)) * at_last <= 0:
            return replace(model, emphasis=last + (emphasis - last) * at_last / (at_last - found))
        if abs(found) >= abs(at_last):
            break
        last, at_last = emphasis, found
    return replace(model, emphasis=last)


def _trial(model: Population, topics: TopicModel, n_people: int, settings: Settings) -> float:
    rows, described = draw_histories(model, keyed_random.bits("trial", np.arange(n_people)))
    events = catalogue.user_item_events(rows)
    items = catalogue.count_items(events, described)
    if any(name in described for name in ATTRIBUTES):
        items = with_attributes(items, described)
    items = redacted_items(unpacked(items), unpacked(events), settings.privacy)
    shard = shard_on_topics(rows, rows, items, topics, settings)
    return richness(find_claims(shard, settings).claims, n_people)
