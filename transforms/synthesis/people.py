"""Draws new people from the model of a population. A person depends only on the model and on their own key."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit, logit, ndtri

from personaworlds.schemas.vocabulary import Dynamics, Signal
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import FloatArray, IntArray, group_start, is_group_start
from personaworlds.transforms.random_choice import weighted_choice, weighted_column
from personaworlds.transforms.synthesis.copula import normal
from personaworlds.transforms.synthesis.entries import SeasonalSampler
from personaworlds.transforms.synthesis.interests import RATES, STANCES, TIMES
from personaworlds.transforms.synthesis.population import Population
from personaworlds.transforms.synthesis.rhythm import draw_times

# At no time do a person's interests fill more of their rows.
MOST_ON_INTERESTS = 0.85
# Whoever met more of the published items would run out of those to their taste, and look like everybody.
MOST_OF_CATALOGUE, AMPLE_ITEMS = 0.2, 50
# A new row that falls on an item met before is drawn again, first from the same source and then from the tastes.
REDRAWS, SAME_SOURCE_REDRAWS = 10, 5
SIGNALS = (Signal.IMPLICIT_NEGATIVE, Signal.EXPLICIT_NEGATIVE, Signal.IMPLICIT_POSITIVE, Signal.EXPLICIT_POSITIVE)


def draw_histories(model: Population, keys: keyed_random.Bits) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The engagements of a person for each key, with packed ids, and their items."""
    people = _draw_people(model, keys)
    mixes = people.select(pl.selectors.starts_with("taste ")).to_numpy() + 1e-9
    mixes /= mixes.sum(axis=1, keepdims=True)
    interests = model.interests.draw(people.with_columns(pl.col(STANCES) * (1 + max(model.emphasis, 0))), mixes)
    mixes += min(model.emphasis, 0) * (mixes - model.interests.mean_mix)
    rows = _with_interests(draw_times(people, model.calendar), interests, model, mixes)
    rows = _with_entries(rows, people, mixes, model)
    item_ids, items = model.entries.as_items(rows["entry"].to_numpy(), rows["item_key"].to_numpy())
    halves = (keyed_random.opaque_ids(half, people["key"].to_numpy()).str.head(10) for half in ("person", "their end"))
    engagements = {
        "user_id": pl.select(pl.concat_str(halves)).to_series().str.decode("hex").gather(rows["person"]),
        "ts": rows["ts"],
        "item_id": item_ids,
        "signal": _signals(rows, people[rows["person"]], model),
    }
    return pl.DataFrame(engagements).with_columns(user_text=pl.lit(None, pl.String), platform=rows["platform"]), items


def _draw_people(model: Population, keys: keyed_random.Bits) -> pl.DataFrame:
    band = weighted_choice({number: share for number, (share, _) in enumerate(model.bands)}, "band", keys).to_numpy()
    people = pl.concat(
        copula.draw("features", keys[band == number]).with_columns(key=keys[band == number])
        for number, (_, copula) in enumerate(model.bands)
    )
    if model.entries.is_made.any():
        return people
    most = max(MOST_OF_CATALOGUE * len(model.entries.items), AMPLE_ITEMS) / (1 - pl.col("repeats"))
    return people.with_columns(pl.col("log_rows").clip(upper_bound=most.log()))


def _with_interests(rows: pl.DataFrame, interests: pl.DataFrame, model: Population, mixes: FloatArray) -> pl.DataFrame:
    """Adds the `topic_id`, `positive` and `explicit` of the interest that each row serves, or nulls."""
    person, progress = rows["person"].to_numpy(), rows["progress"].to_numpy()
    owner = interests["person"].to_numpy()
    # The person's tastes already put some rows on the topic.
    usual = (mixes[owner] * model.interests.taste_topics.T[interests["topic_id"]]).sum(axis=1)
    share = expit(logit(interests["share"].to_numpy()) + max(model.emphasis, 0))
    extra = np.maximum((share - usual) / (1 - usual).clip(0.05), share * 0.6)
    onset, pause, resume, end = interests.select(TIMES).to_numpy().T
    pauses = (interests["pattern"] == Dynamics.VARIED).to_numpy()
    n_held = np.bincount(owner, minlength=len(mixes))
    first = n_held.cumsum() - n_held

    def nth_interest(nth: int) -> tuple[IntArray, IntArray, FloatArray]:
        row = np.flatnonzero(n_held[person] > nth)
        held, at = first[person[row]] + nth, progress[row]
        is_on = (onset[held] <= at) & (at <= end[held]) & ~(pauses[held] & (pause[held] < at) & (at < resume[held]))
        return row, held, extra[held] * is_on

    total, served = np.zeros(len(rows)), np.full(len(rows), -1)
    for row, _, weight in map(nth_interest, range(n_held.max(initial=0))):
        total[row] += weight
    left = keyed_random.uniform("serves", rows["key"].to_numpy()) * np.maximum(total / MOST_ON_INTERESTS, 1)
    for row, held, weight in map(nth_interest, range(n_held.max(initial=0))):
        is_hit = (left[row] >= 0) & (left[row] < weight)
        served[row[is_hit]] = held[is_hit]
        left[row] -= weight
    own = interests.select("topic_id", "resume", *RATES).with_row_index("served").cast({"served": pl.Int64})
    rows = rows.with_columns(served=served).join(own, on="served", how="left", maintain_order="left")
    positive = pl.when(pl.col("progress") < pl.col("resume")).then("positive_before").otherwise("positive_after")
    return rows.with_columns(positive=positive)


def _with_entries(rows: pl.DataFrame, people: pl.DataFrame, mixes: FloatArray, model: Population) -> pl.DataFrame:
    """Adds `entry`, and the `item_key` from which an item is made. A row that finds no new item is dropped."""
    entries, person, key = model.entries, rows["person"].to_numpy(), rows["key"].to_numpy()
    popularity = sparse.diags_array(model.tastes.mean(axis=0))
    weights = sparse.vstack([sparse.csr_array(model.tastes), entries.topics @ popularity], format="csr")
    sampler = SeasonalSampler(weights, entries.seasons)
    topic, position = rows["topic_id"].fill_null(-1).to_numpy(), rows["position"].to_numpy()
    row, first = np.arange(len(rows)), group_start(is_group_start(person))
    is_repeat = (keyed_random.uniform("repeats", key) < people["repeats"].to_numpy()[person]) & (row > first)

    entry, new = np.zeros_like(row), np.flatnonzero(~is_repeat)
    waiting = new
    for attempt in range(REDRAWS):
        taste = weighted_column(mixes, person[waiting], keyed_random.uniform("taste", key[waiting], attempt))
        source = np.where((topic[waiting] >= 0) & (attempt < SAME_SOURCE_REDRAWS), len(mixes.T) + topic[waiting], taste)
        entry[waiting] = sampler.draw(source, position[waiting], keyed_random.uniform("entry", key[waiting], attempt))
        is_first = pl.Series(person[new] * len(entries.items) + entry[new]).is_first_distinct().to_numpy()
        waiting = new[~is_first & ~entries.is_made[entry[new]]]

    # A repeat copies an earlier row, which may be a repeat itself, so that favourites arise.
    origin = np.where(is_repeat, first + keyed_random.below(row - first, "repeated", key), row)
    while is_repeat[origin].any():
        origin = origin[origin]
    copied = rows.select("positive", "explicit")[origin]
    return rows.with_columns(*copied, entry=entry[origin], item_key=key[origin]).filter(~np.isin(origin, waiting))


def _signals(rows: pl.DataFrame, own: pl.DataFrame, model: Population) -> pl.Series:
    key, together = rows["key"].to_numpy(), model.session_correlation
    usual = own["positive"].to_numpy()
    # An item's appeal moves the rate most where the person is least decided.
    plain = usual + model.entries.appeal[rows["entry"]] * np.minimum(1, 8 * usual * (1 - usual))
    rate = rows["positive"].fill_null(pl.Series(plain)).to_numpy().clip(0, 1)
    liking = np.sqrt(together) * normal("mood", rows["session_key"].to_numpy()) + np.sqrt(1 - together) * normal(
        "liking", key
    )
    is_positive = liking < ndtri(rate)
    on_positives = rows["explicit"].fill_null(own["explicit_positive"]).to_numpy()
    is_explicit = keyed_random.uniform("explicit", key) < np.where(is_positive, on_positives, own["explicit_negative"])
    return pl.Series(SIGNALS, dtype=pl.Enum(Signal)).gather(2 * is_positive + is_explicit)
