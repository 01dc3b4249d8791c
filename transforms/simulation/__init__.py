"""A seeded, clearly synthetic hashtag feed, with the truth that was planted in it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from personaworlds.schemas.vocabulary import Signal
from personaworlds.transforms.arrays import IntArray
from personaworlds.transforms.simulation.catalogue import Catalogue
from personaworlds.transforms.simulation.people import invent_people
from personaworlds.transforms.simulation.scrolling import DAY, scroll
from personaworlds.transforms.simulation.spec import FeedSpec
from personaworlds.transforms.simulation.truth import planted_habits, planted_motives, planted_tastes

__all__ = ["Feed", "FeedSpec", "simulate"]

USER_PREFIX, ITEM_PREFIX = "sim-user-", "sim-item-"
# Monday 2 March 2026, at midnight in UTC.
START = 1_772_409_600
# By whether a row is positive, then whether it is explicit.
SIGNALS = (Signal.IMPLICIT_NEGATIVE, Signal.EXPLICIT_NEGATIVE, Signal.IMPLICIT_POSITIVE, Signal.EXPLICIT_POSITIVE)


@dataclass(frozen=True)
class Feed:
    rows: pl.DataFrame
    """The five standard input columns, with `interaction_time` in Unix seconds."""
    truth: dict[str, pl.DataFrame]
    """`topics`, `item_topics` (of the items in `rows`), `tastes`, `habits` and `motives`."""


def simulate(spec: FeedSpec) -> Feed:
    rng = np.random.default_rng([spec.seed, spec.first_user, 1])
    catalogue = Catalogue(spec)
    people = invent_people(spec, catalogue, rng)
    scrolled = scroll(spec, catalogue, people, rng)

    user_ids = _ids(USER_PREFIX, spec.first_user + np.arange(spec.users), digits=6)
    items, item = np.unique(scrolled.item, return_inverse=True)
    item_ids = _ids(ITEM_PREFIX, items, digits=8)
    rows = pl.DataFrame(
        {
            "user_id": user_ids.gather(scrolled.user),
            "object_id": item_ids.gather(item),
            "interaction_time": START + (scrolled.second // DAY * DAY if spec.dates_only else scrolled.second),
            "interaction_type": pl.Series(list(map(str, SIGNALS))).gather(2 * scrolled.positive + scrolled.explicit),
            "object_text": catalogue.texts(items).gather(item),
        }
    )
    truth = {
        "topics": catalogue.topics(),
        "item_topics": pl.DataFrame({"object_id": item_ids, "topic": catalogue.topic_of(items)}),
        "tastes": planted_tastes(people.tastes, user_ids, START, spec.days * DAY),
        "habits": planted_habits(people, user_ids),
        "motives": planted_motives(people, user_ids),
    }
    return Feed(rows if spec.negatives else rows.filter(scrolled.positive), truth)


def _ids(prefix: str, numbers: IntArray, digits: int) -> pl.Series:
    return prefix + pl.Series(numbers + 1).cast(pl.String).str.zfill(digits)
