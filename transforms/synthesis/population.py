"""The model of a population, and how it is fitted to real users. It holds no row, and no number of one user's."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from personaworlds.schemas.errors import InputError
from personaworlds.transforms.arrays import FloatArray
from personaworlds.transforms.claims import Claims
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.synthesis.copula import Copula
from personaworlds.transforms.synthesis.entries import Entries, item_entries
from personaworlds.transforms.synthesis.interests import STANCES, Interests, real_interests, stances_held
from personaworlds.transforms.synthesis.rhythm import Calendar, rhythm_features, session_starts
from personaworlds.transforms.synthesis.tastes import fit_tastes

# Users are modelled in bands of activity that start at these numbers of rows. A band of fewer users joins the next.
BAND_STARTS, BAND_USERS = (2, 4, 10, 30, 100, 300), 150
# With fewer entries, everybody would meet the same few.
MIN_ENTRIES = 20
# A user's rates outside their interests are shrunk towards their overall rates by this many rows.
PRIOR_ROWS = 2


@dataclass(frozen=True)
class Population:
    bands: list[tuple[float, Copula]]
    """Each band's share of the users, and the copula of their features and tastes."""
    tastes: FloatArray
    """Tastes by entries."""
    entries: Entries
    interests: Interests
    calendar: Calendar
    session_correlation: float
    """Of the latent liking of two rows in one session, as signals come in runs."""
    emphasis: float = 0.0
    """Above 0, people get this share more interests, and it is added to the log odds of each one's share of their rows.
    Below, their tastes move this far towards the mean."""


def fit_population(
    real: Shard, claims: Claims, all_claims: pl.DataFrame, publishable: pl.DataFrame, tags: pl.DataFrame, crowd: int
) -> Population:
    """`publishable` and `tags` are from `shared_items`, and `real.items` has their `published_id`.

    `claims` are on the topics that can be published. `all_claims`, on any topic, say how many interests a user has.
    """
    observed, mapped = real.observed, item_entries(real, publishable, tags, crowd)
    if (n_entries := mapped["entry"].n_unique()) < MIN_ENTRIES:
        raise InputError(
            f"Only {n_entries} items or topics are shared by enough of the log's users (privacy.crowd is {crowd}), "
            f"and the anonymous preset needs {MIN_ENTRIES}. Use a log with more users on the same items or hashtags."
        )
    calendar = Calendar.fit(session_starts(observed), crowd, real.population.dates_only)
    entries = Entries.fit(real, calendar.position(observed["ts"]), mapped, publishable, tags, crowd)
    met = observed.select("user", "item").unique().join(mapped, on="item")
    counts = sparse.csr_array((np.ones(len(met)), (met["user"], met["entry"])), shape=(len(real.users), n_entries))
    mixes, tastes = fit_tastes(counts, crowd)

    courses, in_interests = real_interests(real, claims)
    held = stances_held(all_claims)
    users = rhythm_features(observed, calendar).hstack(_signal_features(observed, in_interests))
    users = users.hstack(
        real.users.join(held, on="user", how="left", maintain_order="left").select(STANCES).fill_null(0)
    )
    sizes = users["log_rows"].exp().round().to_numpy()
    mean_mix = np.average(mixes, axis=0, weights=sizes.clip(max=100))
    taste_topics = (entries.topics @ tastes.T).T
    interests = Interests.fit(courses, users, taste_topics, mean_mix, real.population.related_topics, crowd)

    users = users.hstack(pl.DataFrame(mixes, [f"taste {number}" for number in range(len(tastes))], orient="row"))
    band = _bands(sizes)
    bands = [((band == number).mean(), Copula.fit(users.filter(band == number), crowd)) for number in np.unique(band)]
    return Population(bands, tastes, entries, interests, calendar, _session_correlation(observed))


def _bands(sizes: FloatArray) -> np.ndarray:
    starts = [0]
    for start in BAND_STARTS:
        if min(((starts[-1] <= sizes) & (sizes < start)).sum(), (sizes >= start).sum()) >= BAND_USERS:
            starts.append(start)
    return np.searchsorted(starts, sizes, side="right")


def _signal_features(observed: pl.DataFrame, in_interests: pl.Series) -> pl.DataFrame:
    positive, explicit, is_plain = pl.col("positive"), pl.col("explicit"), ~pl.col("obs").is_in(in_interests.implode())
    rows = observed.with_columns(is_plain=is_plain)
    usual = {sign: observed.filter(positive == sign)["explicit"].mean() or 0 for sign in (True, False)}
    return rows.group_by("user", maintain_order=True).agg(
        positive=(positive.filter("is_plain").sum() + PRIOR_ROWS * positive.mean()) / (pl.sum("is_plain") + PRIOR_ROWS),
        explicit_positive=explicit.filter(positive).mean().fill_null(usual[True]),
        explicit_negative=explicit.filter(~positive).mean().fill_null(usual[False]),
        repeats=1 - pl.n_unique("item") / pl.len(),
    ).drop("user")  # fmt: skip


def _session_correlation(observed: pl.DataFrame) -> float:
    lead = observed.select(pl.col("positive") - pl.mean("positive").over("user")).to_series().to_numpy()
    same = (np.diff(observed["user"]) == 0) & (np.diff(observed["session"]) == 0)
    correlation = (lead[1:] * lead[:-1])[same].sum() / max((lead[1:][same] ** 2).sum(), 1e-9)
    # Two normal variables with this correlation give that of their signs.
    return float(np.clip(np.sin(np.pi / 2 * correlation), 0, 0.99))
