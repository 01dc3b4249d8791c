import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import logit

from personaworlds.transforms.claims.hypothesis_tests.significance import (
    binomial_z,
    normal_sf,
    posterior_q_values,
    q_values,
)


@pytest.mark.parametrize(("hits", "trials", "chance"), [(3, 100, 0.001), (5, 5, 0.2), (12, 40, 0.1), (70, 100, 0.5)])
def test_the_p_value_is_near_the_exact_mid_p(hits, trials, chance):
    exact = stats.binom.sf(hits, trials, chance) + stats.binom.pmf(hits, trials, chance) / 2
    counts = [np.array([value], dtype=float) for value in (hits, trials, chance)]
    assert 0.5 < normal_sf(binomial_z(*counts))[0] / exact < 3


def test_a_posterior_q_value_is_the_mean_doubt_of_the_claims_at_least_as_sure():
    sampled = logit(np.array([0.99, 0.8, 0.95]))
    q = posterior_q_values(logit(np.array([0.999, 0.9, 0.5])), sampled)
    assert q == pytest.approx([0.001, (0.01 + 0.05 + 0.1) / 3, (0.01 + 0.05 + 0.2 + 0.5) / 4])


def test_equal_shares_give_benjamini_and_hochberg_for_each_user():
    p = np.random.default_rng(0).random((2, 30)).round(2) ** 4
    tests = pl.DataFrame({"user": np.repeat([0, 1], 30), "weighted_p": p.ravel() * 30}).sample(
        fraction=1, shuffle=True, seed=0
    )
    for (user,), mine in tests.with_columns(q=q_values()).group_by("user"):
        assert sorted(mine["q"]) == pytest.approx(sorted(stats.false_discovery_control(p[user])))
