"""The one test behind every habit and motive: do more of these rows have the mark than chance would give them?"""

import numpy as np
import polars as pl

from personaworlds.schemas.tables.claims import Trait
from personaworlds.schemas.vocabulary import Kind
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import PrefixSums, group_cumsum, group_start, is_group_start
from personaworlds.transforms.claims.findings import Findings, found
from personaworlds.transforms.claims.history import History
from personaworlds.transforms.claims.significance import TINY, surprise, tail
from personaworlds.transforms.claims.small_logs import basis_of

# Rows of one stretch resemble each other, by about this correlation.
KINSHIP = 0.1


def running_test(trials: pl.DataFrame, key: str) -> pl.DataFrame:
    """For each `key` and `stretch`, the test so far. `trials` has `obs`, `supports` and its `chance` by luck alone."""
    trials = trials.sort(key, "obs")
    keys, stretch = trials[key].to_numpy(), trials["stretch"].to_numpy()
    first = np.flatnonzero(is_group_start(keys, stretch))
    span = first, np.append(first[1:], len(trials))[: len(first)]
    n, hits, expected = span[1] - span[0], PrefixSums(trials["supports"])(*span), PrefixSums(trials["chance"])(*span)
    start, clumping = group_start(is_group_start(keys[first])), 1 + KINSHIP * (n - 1)
    n_so_far, hits_so_far, expected_so_far = (group_cumsum(values, start) for values in (n, hits, expected))
    worth = n_so_far / group_cumsum(n * clumping, start)
    return pl.DataFrame(
        {
            key: keys[first],
            "user": trials["user"].gather(first),
            "stretch": stretch[first],
            "supported": hits > 0,
            "returns": np.ones(len(first)),
            "lean": hits - expected,
            "variance": expected * (1 - expected / n) * clumping,
            "rate": hits_so_far / n_so_far,
            "expected_rate": np.maximum(expected_so_far / n_so_far, TINY),
            "p": tail(surprise(hits_so_far * worth, n_so_far * worth, expected_so_far / n_so_far)),
            "last": np.append(is_group_start(keys[first])[1:], True)[: len(first)],
        }
    )


def trait_claim(history: History, trait: Trait, rows: pl.DataFrame) -> pl.Series:
    return pl.Series("claim", keyed_random.bits(trait.value, history.user_keys[rows["user"].to_numpy()]))


def trait_findings(
    history: History, kind: Kind, trait: Trait, trials: pl.DataFrame, marked: pl.Expr, share: float, fdr: float
) -> Findings:
    """A claim for each user whose trials are `marked` enough, given their `rate` and `expected_rate`.

    `share` is the test's part of the user's error budget. Whether its cost passes is settled with all the others.
    """
    tests = running_test(trials, "user")
    held = tests.filter(marked, pl.col("p") <= fdr * share).group_by("user").agg(onset=pl.col("stretch").min())
    claims = tests.filter("last", marked).join(held, on="user", how="left")
    user = claims["user"].to_numpy()
    claims = claims.with_columns(
        trait_claim(history, trait, claims),
        kind=pl.lit(kind.value),
        trait=pl.lit(trait.value),
        topic_ids=pl.lit([], pl.List(pl.Int64)),
        cost=pl.col("p") / share,
        effect=(pl.col("rate") / pl.col("expected_rate")).log(),
        basis=pl.Series(basis_of(history, user)),
        lasting=True,
        onset=pl.coalesce("onset", "stretch"),
        since=history.first[user],
    )
    names = claims.select("user", "claim")
    return found(claims, trials.join(names, on="user"), tests.join(names, on="user"))
