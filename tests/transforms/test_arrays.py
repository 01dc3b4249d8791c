import numpy as np

from personaworlds.transforms.arrays import PrefixSums, expand_ranges, group_cumsum, group_start, is_group_start


def test_a_sum_does_not_depend_on_the_rows_before_it():
    assert PrefixSums([1e9 / 7, 0.1, 0.2])(1, 3) == PrefixSums([0.1, 0.2])(0, 2)


def test_a_cumulative_sum_restarts_with_each_group():
    start = group_start(is_group_start(np.array([7, 7, 8, 8, 8])))
    assert group_cumsum([1, 2, 3, 4, 5], start).tolist() == [1, 3, 3, 7, 12]


def test_an_empty_range_expands_to_nothing():
    owner, number = expand_ranges(np.array([2, 9, 0]), np.array([4, 9, 1]))
    assert (owner.tolist(), number.tolist()) == ([0, 0, 2], [2, 3, 0])
