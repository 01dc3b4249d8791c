import numpy as np
import polars as pl
import pytest

from personaworlds.harness.scoring.bootstrap import RESAMPLES, Estimate, estimate, group_means, resample_weights


def test_each_resample_draws_as_many_users_as_there_are():
    weights = resample_weights(5)
    assert weights.shape == (1 + RESAMPLES, 5) and set(weights[0]) == {1} and set(weights.sum(axis=1)) == {5}


def test_an_interval_ignores_undefined_resamples():
    assert estimate(np.array([7, np.nan, *range(41)])) == pytest.approx((7, 1, 39))
    assert estimate(np.array([np.nan, np.nan])) == Estimate(None, None, None)


def test_group_means_are_weighted_skip_nulls_and_have_no_interval_for_one_user():
    rows = pl.DataFrame({"group": list("yyxx"), "user_id": list("abab"), "v": [0, 1, 2, None], "w": [1.0, 3, 1, 1]})
    assert group_means(rows, ["group"], "v", "w").rows() == [("y", 0.75, 0, 1), ("x", 2, None, None)]
