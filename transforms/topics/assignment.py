"""Assigns items to a model's topics. An item's topics never depend on the other items."""

import numpy as np
import polars as pl
from scipy import sparse

from personaworlds.transforms.topics.drafts import QUORUM
from personaworlds.transforms.topics.embedder import GRID
from personaworlds.transforms.topics.kinds import item_kinds
from personaworlds.transforms.topics.model import TopicModel
from personaworlds.transforms.topics.owner_vectors import item_vectors, within_reach
from personaworlds.transforms.topics.terms import Source, given_terms, incidence, phrase_terms, tokens_of

# Bounds the memory that items' phrases take.
BATCH_SIZE = 50_000
_PLACES = {"item_id": pl.String, "topic_id": pl.Int64, "weight": pl.Float64}


def assign_topics(items: pl.DataFrame, model: TopicModel) -> pl.DataFrame:
    """`item_id`, `topic_id`, `weight`, for items like those it learned from. One that fits no topic has no row."""
    batches = items.iter_slices(BATCH_SIZE) if len(model.topics) else ()
    places = [pl.DataFrame(schema=_PLACES), *(_assign(batch, model) for batch in batches)]
    return pl.concat(places, how="vertical_relaxed").sort("item_id", "topic_id")


def _assign(items: pl.DataFrame, model: TopicModel) -> pl.DataFrame:
    items = items.with_columns(pl.col("text").cast(pl.String).fill_null(""))
    kind = item_kinds()[model.topics["item_kind"][0]]
    given, terms = given_terms(items, kind), model.terms["term"]
    unknown_tags = given.filter(pl.col("source") == Source.TAG, ~pl.col("term").is_in(terms.implode()))
    found = pl.concat(
        frame.select("row", "term") for frame in (given, phrase_terms(tokens_of(items, unknown_tags, kind, ())))
    )
    has_term = incidence(found, terms, len(items))
    said = model.terms.select("topic_ids", "votes").with_row_index("term").explode("topic_ids", "votes").drop_nulls()
    entries = said["votes"].to_numpy(), (said["term"].to_numpy(), said["topic_ids"].to_numpy())
    votes = sparse.csr_array(entries, shape=(len(terms), len(model.topics)))
    on_topic = (has_term @ votes >= QUORUM).astype(np.float32)
    if "embedding" in items:
        on_topic = on_topic.maximum(_by_embedding(items, model))
    # A topic fits better the more of the item's terms are its own, and of two that have as many, the smaller.
    fit = (on_topic + on_topic.multiply(has_term @ (votes > 0))).tocoo()
    rarity = 1 / np.log(np.e + model.rules["n_examples"].fill_null(1).to_numpy())
    weight = (fit.data - 1 + rarity[fit.col]) / (has_term.sum(axis=1)[fit.row] + 1)
    return pl.DataFrame({"item_id": items["item_id"].gather(fit.row), "topic_id": fit.col, "weight": weight.round(4)})


def _by_embedding(items: pl.DataFrame, model: TopicModel) -> sparse.csc_array:
    vectors = item_vectors(items)
    centres = np.array(
        [
            centre if len(centre) == vectors.shape[1] else [0] * vectors.shape[1]
            for centre in model.rules["centre"].to_list()
        ],
        np.float32,
    )
    reach = np.where(centres.any(axis=1), model.rules["reach"].to_numpy(), np.inf)
    return within_reach(vectors, centres / np.float32(GRID), reach)
