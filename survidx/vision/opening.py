"""A first guess at the empty scene, from a few pictures that may all have people in them."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from survidx.vision import planes
from survidx.vision.planes import Plane, Planes

_AGREEMENT = 20  # levels within which two pictures show the same
_NEIGHBOURHOOD = (15, 15)


def consensus(pictures: Sequence[Planes]) -> tuple[Planes, Plane]:
    """The view that most pictures agree on, as floats, and how much each pixel differs between the closest ones.

    A median would blend people who stood in one place. This picks one picture for each neighbourhood, so whoever
    remains is whole, and can be told by their outline to be a ghost.
    """
    gaps = {(a, b): planes.difference(pictures[a], pictures[b]) for a, b in combinations(range(len(pictures)), 2)}
    if not gaps:
        return pictures[0].astype(np.float32), np.zeros(pictures[0].shape[1:], np.float32)
    dissent = np.zeros((len(pictures), *pictures[0].shape[1:]), np.uint8)
    for pair, gap in gaps.items():
        capped = np.minimum(gap, _AGREEMENT)
        for number in pair:
            dissent[number] = cv2.add(dissent[number], capped)
    choice = np.argmin([cv2.blur(plane, _NEIGHBOURHOOD) for plane in dissent], axis=0)
    anchor = np.take_along_axis(np.array(pictures), choice[None, None], axis=0)[0]

    total, count = np.zeros(anchor.shape, np.float32), np.zeros(choice.shape, np.float32)
    for picture in pictures:
        agrees = planes.difference(picture, anchor) <= _AGREEMENT
        total += picture * agrees
        count += agrees
    unrest = planes.quantile([cv2.blur(gap, (5, 5)) for gap in gaps.values()], 0.12)
    return total / count, unrest.astype(np.float32)
