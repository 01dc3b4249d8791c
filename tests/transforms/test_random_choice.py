import numpy as np
import polars as pl
import pytest

from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import below_expr, bernoulli, shuffled, weighted_choice, weighted_column

KEYS = np.arange(20_000)


def test_a_coin_comes_up_at_its_rate():
    assert pl.DataFrame({"key": KEYS}).select(bernoulli(0.2, "test", "key").mean()).item() == pytest.approx(
        0.2, abs=0.01
    )


def test_below_is_the_same_as_an_expression():
    drawn = pl.DataFrame({"key": KEYS}).select(below_expr(7, "test", "key")).to_series()
    assert drawn.to_list() == keyed_random.below(7, "test", KEYS).tolist()


def test_alternatives_come_up_by_their_shares():
    shares = {"a": 0.6, "never": 0.0, "b": 0.4}
    drawn = weighted_choice(shares, "test", KEYS)
    assert {name: (drawn == name).mean() for name in shares} == pytest.approx(shares, abs=0.01)


def test_each_row_has_its_own_weights():
    weights = np.array([[1.0, 0.0, 3.0], [0.0, 5.0, 0.0]])
    assert weighted_column(weights, np.array([0, 0, 1, 1]), np.array([0.24, 0.25, 0.0, 0.99])).tolist() == [0, 2, 1, 1]


@pytest.mark.parametrize("n", [1, 2, 12, 97])
def test_a_shuffle_visits_every_element_and_then_wraps_around(n):
    for key in keyed_random.bits("test", np.arange(20)):
        order = shuffled(n, np.array([key]), np.arange(-n, n)).tolist()
        assert sorted(order[:n]) == list(range(n))
        assert order[n:] == order[:n]
