import numpy as np
import polars as pl
import pytest
from scipy import stats

from personaworlds.transforms.claims.hypothesis_tests.significance import (
    binomial_z,
    fisher_combine,
    normal_sf,
    q_values,
    two_sample_z,
)


@pytest.mark.parametrize(("hits", "trials", "chance"), [(3, 100, 0.001), (5, 5, 0.2), (12, 40, 0.1), (70, 100, 0.5)])
def test_the_p_value_is_near_the_exact_mid_p(hits, trials, chance):
    exact = stats.binom.sf(hits, trials, chance) + stats.binom.pmf(hits, trials, chance) / 2
    counts = [np.array([value], dtype=float) for value in (hits, trials, chance)]
    assert 0.5 < normal_sf(binomial_z(*counts))[0] / exact < 3
    assert two_sample_z(*counts, np.array([1e7])) == pytest.approx(binomial_z(*counts), abs=0.01)
    assert two_sample_z(*counts, np.array([2.0])) < binomial_z(*counts)


def test_two_p_values_combine_as_fisher_says():
    assert fisher_combine(np.array([0.01]), np.array([0.3]))[0] == pytest.approx(
        stats.combine_pvalues([0.01, 0.3]).pvalue
    )


def test_equal_shares_give_benjamini_and_hochberg_for_each_user():
    p = np.random.default_rng(0).random((2, 30)).round(2) ** 4
    tests = pl.DataFrame({"user": np.repeat([0, 1], 30), "weighted_p": p.ravel() * 30}).sample(
        fraction=1, shuffle=True, seed=0
    )
    for (user,), mine in tests.with_columns(q=q_values()).group_by("user"):
        assert sorted(mine["q"]) == pytest.approx(sorted(stats.false_discovery_control(p[user])))
