"""Apply lessons to groups of people one by one, so that each changes only the groups that it speaks of.

Clustering anew under a lesson's links does not: one must-link between strangers gives their chunklet the neighbours and
cannot-links of both, which redraws the whole dendrogram, and every clip's bar with it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from survidx.learning.arrays import renumber
from survidx.records import Floats, Ints
from survidx.search.taught import Pairs, Taught

RowSet = frozenset[int]


def follow_lessons(rows: Ints, vectors: Floats, labels: Ints, inferred: Pairs, taught: Taught) -> Ints:
    """New labels for the index's `rows`, which have these unit `vectors` and were grouped without any lesson.

    Clips that are taught to be one person bring their groups together, unless a cannot-link forbids that; they then
    stay with the group that they fit best. Clips that are taught apart take along those that look most like them.
    """
    if not taught.lessons:
        return labels
    taught_rows = [row for lesson in taught.lessons for group in lesson for row in group]
    groups = _Groups(rows, vectors, labels)
    for one, other in inferred[np.isin(inferred, [*rows, *taught_rows]).all(axis=1)].tolist():
        groups.keep_apart([one, other])
    for row in taught.moved_out:
        groups.move([row], groups.new_label())
    for lesson in taught.lessons:
        groups.learn(lesson)
    return renumber(np.array([groups.label_of[row] for row in rows.tolist()]))


class _Groups:
    """Labels of the rows on show. Chunklets and cannot-links also reach the rows that a filter hides."""

    def __init__(self, rows: Ints, vectors: Floats, labels: Ints) -> None:
        self.label_of: dict[int, int] = dict(zip(rows.tolist(), labels.tolist(), strict=True))
        self.new_label = count(len(rows)).__next__
        self._vector_of = dict(zip(rows.tolist(), vectors, strict=True))
        self._chunklet_of: dict[int, RowSet] = {}
        self._apart: defaultdict[int, set[int]] = defaultdict(set)
        self._members: defaultdict[int, set[int]] = defaultdict(set)
        for row, label in self.label_of.items():
            self._members[label].add(row)

    def keep_apart(self, rows: Sequence[int]) -> None:
        for row in rows:
            self._apart[row].update(rows)

    def move(self, rows: Iterable[int], label: int) -> None:
        for row in self._shown(rows):
            self._members[self.label_of[row]].remove(row)
            self._members[label].add(row)
            self.label_of[row] = label

    def learn(self, lesson: Sequence[Sequence[int]]) -> None:
        """Make a new group of each person in the lesson, then hand them what is left of their former groups."""
        for group in lesson:
            chunklet = frozenset().union(*self._chunklets(group))
            self._chunklet_of.update(dict.fromkeys(chunklet, chunklet))
        self.keep_apart([group[0] for group in lesson])
        heirs: defaultdict[int, dict[int, list[int]]] = defaultdict(dict)  # former label -> new label -> its rows
        for chunklet in self._chunklets(group[0] for group in lesson):
            label = self.new_label()
            for row in self._shown(chunklet):
                heirs[self.label_of[row]].setdefault(label, []).append(row)
            self.move(chunklet, label)
        for former in sorted(heirs, key=lambda label: -len(self._members[label])):
            if self._members[former]:
                self._hand_out(former, heirs[former])

    def _hand_out(self, former: int, heirs: dict[int, list[int]]) -> None:
        """The rest of a group goes to its most typical heir, but for those who are more like another heir."""
        centre, means = self._mean(self._members[former]), {label: self._mean(rows) for label, rows in heirs.items()}
        ranked = sorted(heirs, key=lambda label: -float(means[label] @ centre))
        for chunklet in self._chunklets(self._members[former]) if len(heirs) > 1 else ():
            vector = self._mean(chunklet)
            nearest = ranked[int(np.argmax([means[label] @ vector for label in ranked]))]
            if nearest != ranked[0] and means[nearest] @ vector > centre @ vector:
                self._join(chunklet, nearest)
        for label in ranked:
            self._join(frozenset(self._members[former]), label)

    def _join(self, rows: RowSet, label: int) -> None:
        """Move the rows there, unless a cannot-link forbids it. One within a chunklet has been overruled."""
        for chunklet in self._chunklets(rows):
            others = self._chunklets({other for row in chunklet for other in self._apart[row]} - chunklet)
            if any(self.label_of[row] == label for other in others for row in self._shown(other)):
                return
        self.move(rows, label)

    def _chunklets(self, rows: Iterable[int]) -> list[RowSet]:
        return list(dict.fromkeys(self._chunklet_of.get(row) or frozenset([row]) for row in sorted(rows)))

    def _shown(self, rows: Iterable[int]) -> list[int]:
        return sorted(row for row in rows if row in self.label_of)

    def _mean(self, rows: Iterable[int]) -> Floats:
        return np.asarray(np.mean([self._vector_of[row] for row in self._shown(rows)], axis=0))
