import numpy as np
import pytest

from survidx.store.splice import Splice


@pytest.mark.parametrize("seed", range(30))
def test_a_spliced_array_reads_as_the_list_that_was_edited(seed):
    random = np.random.default_rng(seed)
    old, added = random.normal(size=(random.integers(9), 2)), random.normal(size=(random.integers(4), 2))
    dropped = np.flatnonzero(random.random(len(old)) < 0.3)
    added_at = np.sort(random.permutation(len(old) - len(dropped) + len(added))[: len(added)])
    edited = [row for number, row in enumerate(old) if number not in dropped]
    for at, row in zip(added_at, added, strict=True):
        edited.insert(at, row)
    edited, splice = np.reshape(edited, (-1, 2)), Splice(len(old), dropped, added_at)

    some = random.permutation(len(edited))[:3]
    for rows in some, slice(1, 4), *some.tolist(), slice(None):
        np.testing.assert_array_equal(splice.of(old, added)[rows], edited[rows])
    kept = splice.moved >= 0
    np.testing.assert_array_equal(np.flatnonzero(~kept), dropped)
    np.testing.assert_array_equal(edited[splice.moved[kept]], old[kept])
