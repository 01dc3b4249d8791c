"""An item's content type and creator. Both follow from the id alone, so neither reveals whether it was liked."""

from functools import cache
from itertools import product

import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import weighted_choice
from personaworlds.transforms.world import word_lists

CONTENT_SHARES = {"short_video": 0.5, "image": 0.35, "text": 0.15}


def add_display_fields(items: pl.DataFrame) -> pl.DataFrame:
    """Adds an invented `content_type` and `creator` to a frame with `item_id`."""
    key = keyed_random.hash_pseudonym(items["item_id"])
    content_type = weighted_choice(CONTENT_SHARES, "content type", key)
    return items.with_columns(content_type=content_type, creator=account_names("channel", key))


def account_names(kind: str, key: keyed_random.Bits) -> pl.Series:
    """The invented name of a `channel` or a `shop` for each key."""
    names = _accounts(kind)
    return names[keyed_random.below(len(names), kind, key)]


@cache
def _accounts(kind: str) -> pl.Series:
    words = word_lists.listing("accounts")
    return pl.Series([" ".join(parts) for parts in product(words["first"], words["second"], words[kind])])
