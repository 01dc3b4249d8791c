"""Works out what kind of thing a log's items are, so that topics' names and claims' statements fit them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from personaworlds.schemas.package_data import read_toml
from personaworlds.transforms.topics.embedder import Embedder, unit

# A log's kind shows in this many texts.
TEXTS_READ = 40
# A pattern that this share of the texts match decides alone.
DECISIVE_SHARE = 0.8
# A log whose texts resemble no kind's examples by this cosine is taken as posts, whose wording fits anything.
LEAST_RESEMBLANCE = 0.5
DEFAULT = "posts"


@dataclass(frozen=True)
class ItemKind:
    """See `kinds.toml`."""

    name: str
    examples: list[str]
    pattern: str = "$."
    noun: str = ""
    titles: bool = False
    things: bool = False
    always_noun: bool = False
    domain: str | None = None


@cache
def item_kinds() -> dict[str, ItemKind]:
    return {name: ItemKind(name, **entry) for name, entry in read_toml(__package__, "kinds.toml").items()}


def guess_kind(texts: pl.Series, embedder: Embedder) -> ItemKind:
    """The kind of a fair sample of texts."""
    texts, kinds = texts.filter(texts != ""), list(item_kinds().values())
    if texts.is_empty():
        return item_kinds()[DEFAULT]
    matching = np.array([texts.head(100 * TEXTS_READ).str.contains(kind.pattern).mean() for kind in kinds])
    if matching.max() >= DECISIVE_SHARE:
        return kinds[matching.argmax()]
    if embedder.sentence_model is None:
        return kinds[matching.argmax()] if matching.max() > 0.5 else item_kinds()[DEFAULT]
    log, *examples = (
        unit(embedder.encode(some).mean(axis=0, keepdims=True))[0]
        for some in (texts.head(TEXTS_READ).to_list(), *(kind.examples for kind in kinds))
    )
    scores = np.array(examples) @ log + matching
    return kinds[scores.argmax()] if scores.max() >= LEAST_RESEMBLANCE else item_kinds()[DEFAULT]
