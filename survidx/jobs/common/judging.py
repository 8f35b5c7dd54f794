"""Which of some clips a lookout is looking for."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from survidx.errors import SurvidxError
from survidx.jobs.common.reading import OpenIndex
from survidx.jobs.common.visits import row_of
from survidx.search.filters import Filter, allowed, chosen_cameras
from survidx.store.lookouts import Example, KeptLookout
from survidx.vision.crops import decode_crop

MAX_PICTURES = 24  # that are described for one judging


def filter_of(lookout: KeptLookout) -> Filter:
    where = Filter(**lookout.where)
    since, until = (datetime.fromisoformat(str(end)) if end else None for end in (where.since, where.until))
    return replace(where, since=since, until=until)


def require_usable(opened: OpenIndex, lookout: KeptLookout) -> None:
    """Raise `SurvidxError` if the lookout's camera, area or person has gone."""
    chosen_cameras(opened, filter_of(lookout))
    if lookout.is_of_person and not lookout.examples:
        raise SurvidxError("all of its clips have been forgotten; remove it")


def example_rows(opened: OpenIndex, examples: Sequence[Example]) -> list[int | None]:
    """The row of each example's clip. None for a photo, and for a clip that is gone or has become a group."""
    rows = [row_of(opened, example.clip) if example.clip else None for example in examples]
    return [None if row is None or opened.labels([row]) == ["group"] else row for row in rows]


def likely_scores(opened: OpenIndex, lookout: KeptLookout, rows: Sequence[int]) -> dict[int, float]:
    """By row, the scores of those that pass the filters and are likely, as a query would have it."""
    mask = np.zeros(len(opened), bool)
    mask[list(rows)] = True
    if (passes := allowed(opened, filter_of(lookout))) is not None:
        mask &= passes
    if not (count := int(mask.sum())) or not (lookout.is_of_person or lookout.wearing):
        return dict.fromkeys(np.flatnonzero(mask).tolist(), 1.0)
    if lookout.wearing:
        from survidx.search.description import read_description
        from survidx.search.wearing import rank_wearing

        ranking = rank_wearing(opened.model, read_description(lookout.wearing).wanted, mask, count, opened.is_unsure())
    else:
        found = example_rows(opened, lookout.examples)
        known = sorted({row for row in found if row is not None})
        pictured = [example for example, row in zip(lookout.examples, found, strict=True) if row is None]
        pictures = [jpeg for example in pictured for jpeg in example.pictures[: max(1, MAX_PICTURES // len(pictured))]]
        cameras = {example.camera for example in pictured}
        camera = cameras.pop() if len(cameras) == 1 else None
        ranking = opened.rank(
            [decode_crop(jpeg) for jpeg in pictures],
            known,
            opened.about.cameras.index(camera) if camera in opened.about.cameras else None,
            mask,
            top=count,
        )
    return dict(zip(ranking.rows[ranking.likely].tolist(), ranking.scores[ranking.likely].tolist(), strict=True))
