import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from survidx.learning.arrays import group_sums


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(0, 7), max_size=40), st.sampled_from([(), (3,)]))
def test_group_sums_equal_adding_row_by_row(groups, row_shape):
    group_of = np.array(groups, np.int64)
    rows = np.random.default_rng(0).normal(size=(len(groups), *row_shape))
    expected = np.zeros((9, *row_shape))
    np.add.at(expected, group_of, rows)
    np.testing.assert_allclose(group_sums(rows, group_of, 9), expected, atol=1e-12)
