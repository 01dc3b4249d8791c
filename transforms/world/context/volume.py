"""How a user's budget of generated events is split among their kinds."""

import polars as pl

from personaworlds.transforms import keyed_random

# Conversations have their own setting. An entry comes to some 1.3 events and a thread to 2.2. Friends' posts have
# no share: they fill what is left.
SHARES = {"entries": 0.12, "threads": 0.07, "posts": 0.06, "directives": 0.03, "ads": 0.025, "trending": 0.03}


def quota(kind: str, factor: pl.Expr | float = 1.0) -> pl.Expr:
    """Over `people`: how many of a kind each user gets. It is at least one, unless nothing is to be generated."""
    expected = pl.col("event_budget") * SHARES[kind] * factor
    count = (expected + keyed_random.uniform_expr(f"quota of {kind}", "user_seed")).cast(pl.Int64)
    return pl.when(pl.col("event_budget") > 0).then(count.clip(lower_bound=1)).otherwise(0)
