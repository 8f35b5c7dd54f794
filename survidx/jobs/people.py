"""Group clips into individuals."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from survidx.errors import SurvidxError, UsageError, suggest
from survidx.jobs.common.reading import OpenIndex, open_index
from survidx.learning.constraints import Constraints
from survidx.records import Ints, PathLike, PeopleMethod
from survidx.results import Clip, Person
from survidx.search.filters import Filter, allowed_rows
from survidx.search.people import MAX_CLIPS, group_people
from survidx.search.regroup import follow_lessons
from survidx.search.taught import Taught

SAME_VISIT = timedelta(seconds=10)


def people(
    *,
    method: PeopleMethod = "typical-cut",
    count: int | None = None,
    where: Filter | None = None,
    index: PathLike | None = None,
) -> list[Person]:
    """Put every clip that `where` keeps in exactly one group, largest group first, obeying all constraints.

    Clips labelled `group` show no one individual, and are left out. Without a `count`, the Typical cut chooses it,
    and a lesson then changes only the groups that it speaks of.
    """
    if method not in MAX_CLIPS:
        raise UsageError(f"{method}: no such method; {suggest(method, MAX_CLIPS)}")
    if count is not None and count < 1:
        raise UsageError(f"--count {count}: there must be at least one person")
    opened = open_index(index)
    rows = allowed_rows(opened, where)
    rows = rows[~opened.has_label("group")[rows]]
    if len(rows) > MAX_CLIPS[method]:
        raise SurvidxError(
            f"{len(rows):,} clips are more than the {MAX_CLIPS[method]:,} that {method} can group; "
            "narrow them with --camera, --since, --until, --kind or --label"
        )
    if not len(rows):
        return []
    labels = _labels(opened, rows, method, count)
    groups = defaultdict(list)
    for label, clip in zip(labels.tolist(), opened.clips_at(rows), strict=True):
        groups[label].append(clip)
    return [_person(clips) for clips in sorted(groups.values(), key=len, reverse=True)]


def _labels(opened: OpenIndex, rows: NDArray[np.intp], method: PeopleMethod, count: int | None) -> Ints:
    vectors, taught = opened.ranker.vectors(rows), opened.taught()
    if count is None:
        untaught = group_people(vectors, constraints_among(opened, rows, Taught.from_rows((), ())), "typical-cut", None)
        labels = follow_lessons(rows, vectors, untaught, opened.arrays["cannot_links"][:], taught)
        if method == "typical-cut":
            return labels
        count = int(labels.max()) + 1
    return group_people(vectors, constraints_among(opened, rows, taught), method, count)


def constraints_among(opened: OpenIndex, rows: NDArray[np.intp], taught: Taught) -> Constraints:
    """The constraints among these rows, including those that follow through clips that the filter left out."""
    chunklet_of = Constraints(len(opened), taught.must_links).chunklet_of
    member = np.full(len(opened), -1)
    member[chunklet_of[rows]] = np.arange(len(rows))
    apart = member[chunklet_of[taught.with_inferred(opened.arrays["cannot_links"][:])]]
    return Constraints.from_chunklets(chunklet_of[rows], apart[(apart >= 0).all(axis=1)])


def _person(clips: Sequence[Clip]) -> Person:
    left: dict[str, datetime] = {}
    visits = 0
    for clip in clips:
        visits += not (clip.start and clip.camera in left and clip.start - left[clip.camera] <= SAME_VISIT)
        if clip.start:
            left[clip.camera] = max(clip.start + timedelta(seconds=clip.duration_s), left.get(clip.camera, clip.start))
    return Person(
        clips=tuple(clip.id for clip in clips),
        cameras=tuple(dict.fromkeys(clip.camera for clip in clips)),
        first_seen=clips[0].start,
        last_seen=max(left.values(), default=None),
        visits=visits,
    )
