"""A seeded, clearly synthetic hashtag feed, with its planted ground truth."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from personaworlds.schemas.vocabulary import Signal
from personaworlds.transforms.arrays import IntArray
from personaworlds.transforms.simulation.catalogue import SimulatedCatalogue
from personaworlds.transforms.simulation.rows import DAY, simulate_rows
from personaworlds.transforms.simulation.spec import FeedSpec
from personaworlds.transforms.simulation.truth import planted_habits, planted_motives, planted_tastes
from personaworlds.transforms.simulation.users import draw_users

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
    catalogue = SimulatedCatalogue(spec)
    users = draw_users(spec, catalogue, rng)
    simulated = simulate_rows(spec, catalogue, users, rng)

    user_ids = _ids(USER_PREFIX, spec.first_user + np.arange(spec.users), digits=6)
    items, item = np.unique(simulated.item, return_inverse=True)
    item_ids = _ids(ITEM_PREFIX, items, digits=8)
    rows = pl.select(
        user_id=user_ids.gather(simulated.user),
        object_id=item_ids.gather(item),
        interaction_time=START + (simulated.second // DAY * DAY if spec.dates_only else simulated.second),
        interaction_type=pl.Series(list(map(str, SIGNALS))).gather(2 * simulated.positive + simulated.explicit),
        object_text=catalogue.texts(items).gather(item),
    )
    truth = {
        "topics": catalogue.topics(),
        "item_topics": pl.DataFrame({"object_id": item_ids, "topic": catalogue.topic_of(items)}),
        "tastes": planted_tastes(users.tastes, user_ids, START, spec.days * DAY),
        "habits": planted_habits(users, user_ids),
        "motives": planted_motives(users, user_ids),
    }
    return Feed(rows if spec.negatives else rows.filter(simulated.positive), truth)


def _ids(prefix: str, numbers: IntArray, digits: int) -> pl.Series:
    return prefix + pl.Series(numbers + 1).cast(pl.String).str.zfill(digits)
