"""Draws the sample of users from which the models of topics and interests learn how users differ."""

import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random

# The sample has this share of the log's rows, within bounds: enough for a prior per topic, and what one process holds.
SAMPLE_SHARE, SAMPLE_ROWS = 1 / 10, (120_000, 600_000)
# One user with more rows would be most of a sample.
MOST_USER_ROWS = 20_000


def sample_users(engagements: pl.DataFrame, n_rows: int) -> pl.DataFrame:
    """The whole histories of some users, from any partition by user of a log of `n_rows`."""
    rate = np.clip(SAMPLE_SHARE * n_rows, *SAMPLE_ROWS) / max(n_rows, 1)
    users = engagements.group_by("user_id").len().filter(pl.col("len") <= MOST_USER_ROWS)
    drawn = users.filter(keyed_random.uniform("user sample", keyed_random.hash_pseudonym(users["user_id"])) < rate)
    return engagements.join(drawn, on="user_id", how="semi")
