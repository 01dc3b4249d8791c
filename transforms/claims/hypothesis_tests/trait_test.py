"""The binomial test behind every habit and motive: do more of these rows support it than the null predicts?"""

import numpy as np
import polars as pl

from personaworlds.schemas.tables.claims import Trait
from personaworlds.schemas.vocabulary import Kind
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import PrefixSums, group_cumsum, group_start, is_group_start
from personaworlds.transforms.claims.findings import Findings, make_findings
from personaworlds.transforms.claims.history import HistoryIndex
from personaworlds.transforms.claims.hypothesis_tests.significance import TINY, binomial_z, normal_sf
from personaworlds.transforms.claims.hypothesis_tests.small_logs import basis_of
from personaworlds.transforms.frames import sort_rows

RATE, EXPECTED = pl.col("rate"), pl.col("expected_rate")
# About how correlated the rows of one stretch are. It gives the design effect, which shrinks the effective sample.
INTRA_SESSION_CORRELATION = 0.1


def running_test(trials: pl.DataFrame, key: str) -> pl.DataFrame:
    """A cumulative binomial test for each `key` and `stretch`. `trials` has `obs`, `supports` and its null `chance`."""
    trials = sort_rows(trials, key, "obs")
    keys, stretch = trials[key].to_numpy(), trials["stretch"].to_numpy()
    first = np.flatnonzero(is_group_start(keys, stretch))
    span = first, np.append(first[1:], len(trials))[: len(first)]
    n, hits, expected = span[1] - span[0], PrefixSums(trials["supports"])(*span), PrefixSums(trials["chance"])(*span)
    start, design_effect = group_start(is_group_start(keys[first])), 1 + INTRA_SESSION_CORRELATION * (n - 1)
    n_so_far, hits_so_far, expected_so_far = (group_cumsum(values, start) for values in (n, hits, expected))
    shrink = n_so_far / group_cumsum(n * design_effect, start)
    return trials.select(key, "stretch")[first].with_columns(
        user=trials["user"].gather(first),
        supported=hits > 0,
        returns=np.ones(len(first)),
        residual=hits - expected,
        variance=expected * (1 - expected / n) * design_effect,
        rate=hits_so_far / n_so_far,
        expected_rate=np.maximum(expected_so_far / n_so_far, TINY),
        p=normal_sf(binomial_z(hits_so_far * shrink, n_so_far * shrink, expected_so_far / n_so_far)),
        last=pl.col(key).is_last_distinct(),
    )


def trait_findings(
    history: HistoryIndex,
    kind: Kind,
    trait: Trait,
    trials: pl.DataFrame,
    large_enough: pl.Expr,
    share: float,
    fdr: float,
) -> Findings:
    """A claim for each user whose `rate` and `expected_rate` satisfy `large_enough`.

    `share` is the test's part of the user's error budget. Significance is decided later, over all of the user's claims.
    """
    tests = running_test(trials, "user")
    held = tests.filter(large_enough, pl.col("p") <= fdr * share).group_by("user").agg(onset=pl.col("stretch").min())
    claims = tests.filter("last", large_enough).join(held, on="user", how="left")
    user = claims["user"].to_numpy()
    claims = claims.with_columns(
        claim=pl.Series(keyed_random.bits(trait.value, history.user_keys[user])),
        kind=pl.lit(kind.value),
        trait=pl.lit(trait.value),
        topic_ids=pl.lit([], pl.List(pl.Int64)),
        weighted_p=pl.col("p") / share,
        effect=(RATE / EXPECTED).log(),
        basis=pl.Series(basis_of(history, user)),
        onset=pl.coalesce("onset", "stretch"),
        since=history.first[user],
    )
    names = claims.select("user", "claim")
    return make_findings(claims, trials.join(names, on="user"), tests.join(names, on="user"))
