import numpy as np
import pytest

from personaworlds.transforms.arrays import (
    PrefixSums,
    expand_ranges,
    group_cumsum,
    group_start,
    is_group_start,
    position_in,
    sort_order,
)


def test_a_sum_does_not_depend_on_the_rows_before_it():
    assert PrefixSums([1e9 / 7, 0.1, 0.2])(1, 3) == PrefixSums([0.1, 0.2])(0, 2)


def test_a_cumulative_sum_restarts_with_each_group():
    start = group_start(is_group_start(np.array([7, 7, 8, 8, 8])))
    assert group_cumsum([1, 2, 3, 4, 5], start).tolist() == [1, 3, 3, 7, 12]


def test_an_empty_range_expands_to_nothing():
    owner, number = expand_ranges(np.array([2, 9, 0]), np.array([4, 9, 1]))
    assert (owner.tolist(), number.tolist()) == ([0, 0, 2], [2, 3, 0])


@pytest.mark.parametrize("n_rows", [0, 1, 2, 255, 256, 3000])
@pytest.mark.parametrize(
    "kinds", [["bool"], ["uint64"], ["int64", "int8"], ["uint32", "int64", "bool", "uint64", "int16"]], ids="-".join
)
def test_the_order_is_that_of_a_stable_sort_even_for_keys_that_span_their_type(n_rows, kinds):
    random = np.random.default_rng(n_rows)

    def key(kind):
        if kind == "bool":
            return random.random(n_rows) < 0.5
        low, high = np.iinfo(kind).min, np.iinfo(kind).max
        return random.choice(np.append(random.integers(low, high, 4, kind), np.array([low, high], kind)), n_rows)

    keys = [key(kind) for kind in kinds]
    assert sort_order(*keys).tolist() == np.lexsort(keys[::-1]).tolist()


def test_a_value_that_is_not_among_the_keys_has_no_position():
    wanted = np.array([9, 1, 5, 4, 3])
    assert position_in(np.array([3, 5, 5, 7]), wanted).tolist() == [-1, -1, 1, -1, 0]
    assert position_in(np.array([], int), wanted).tolist() == [-1] * 5
