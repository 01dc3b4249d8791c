"""Assigns items to a model's topics. An item's topics never depend on the other items."""

import numpy as np
import polars as pl

from personaworlds.transforms.topics.embedder import Embedder
from personaworlds.transforms.topics.facets import is_catalogued, item_facets, meeting
from personaworlds.transforms.topics.groups import NONE
from personaworlds.transforms.topics.model import TopicModel
from personaworlds.transforms.topics.terms import DocTermMatrix, item_terms

# Bounds the memory that items' and terms' vectors take.
BATCH_SIZE = 50_000
_PLACES = {"item_id": pl.String, "topic_id": pl.Int64, "weight": pl.Float64}


def assign_topics(items: pl.DataFrame, model: TopicModel, embedder: Embedder) -> pl.DataFrame:
    """`item_id`, `topic_id`, `weight`, from `item_id`, `text` and `tags`. An item that fits no topic has no row."""
    places = [pl.DataFrame(schema=_PLACES)]
    if len(model.genre_rules):
        places += [_by_genre(batch, model) for batch in items.iter_slices(BATCH_SIZE)]
        items = items.filter(~is_catalogued())
    if len(model.genre_rules) < len(model.rules):
        places += [_by_terms(batch, model, embedder) for batch in items.iter_slices(BATCH_SIZE)]
    return pl.concat(places).sort("item_id", "topic_id")


def _by_genre(items: pl.DataFrame, model: TopicModel) -> pl.DataFrame:
    rules = model.genre_rules
    met = meeting(DocTermMatrix.of(item_facets(items), len(items)), rules["requires"]).tocoo()
    return pl.DataFrame(
        {"item_id": items["item_id"].gather(met.row), "topic_id": rules["topic_id"].gather(met.col), "weight": met.data}
    )


def _by_terms(items: pl.DataFrame, model: TopicModel, embedder: Embedder) -> pl.DataFrame:
    """By the vote of an item's terms, and where that is unclear, by its meaning."""
    doc_terms = DocTermMatrix.of(item_terms(items), len(items))
    topics, fit = model.term_votes(doc_terms.terms).vote(doc_terms.matrix)
    unclear = np.flatnonzero(topics == NONE)
    rest = doc_terms.only(unclear)
    topics[unclear], fit[unclear] = model.centres().within_reach(rest.vectors(model.weights(rest.terms), embedder))
    places = pl.DataFrame({"item_id": items["item_id"], "topic_id": topics, "weight": fit.round(3).clip(0.001, 1)})
    return places.filter(topics != NONE)
