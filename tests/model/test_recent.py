import numpy as np
import pytest

from survidx.learning import Constraints, TypicalCut
from survidx.model.recent import hung, leaders_of
from survidx.model.space import unit
from survidx.store.splice import Splice


@pytest.mark.parametrize("seed", range(8))
def test_hanging_changes_no_old_meeting_and_puts_a_clip_nearest_its_host(seed):
    random = np.random.default_rng(seed)
    old = TypicalCut().fit(random.normal(size=(30, 3)), Constraints(30, [(0, 1), (1, 2)], [])).dendrogram_
    dropped, hosts = np.sort(random.permutation(30)[:5]), random.integers(30, size=4)
    rows = Splice(30, dropped, np.sort(random.permutation(29)[:4]))

    new = hung(old, {"hosts": hosts, "leaders": np.arange(4)}, rows)

    kept = np.flatnonzero(rows.moved >= 0)
    assert sorted(new.order) == list(range(29))
    for leaf in kept:
        np.testing.assert_array_equal(
            new.meeting_levels(rows.moved[leaf], rows.moved[kept]), old.meeting_levels(leaf, kept)
        )
    for row, host in zip(rows.added_at, hosts, strict=True):
        expected = old.meeting_levels(host, np.arange(30))
        expected = expected.clip(max=expected[expected < old.top_level].max())
        np.testing.assert_array_equal(new.meeting_levels(row, rows.moved[kept]), expected[kept])


def test_a_newcomers_visits_hang_together():
    random = np.random.default_rng(0)
    who = random.integers(5, size=600)
    vectors = unit(np.eye(8)[who] + random.normal(0, 0.02, (600, 8)))

    leaders = leaders_of(vectors, np.full(600, 0.5))

    assert leaders.tolist() == [who.tolist().index(person) for person in who]
