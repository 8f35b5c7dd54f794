"""Single pictures of people: query photos, and crowds of ready-made crops."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from . import places
from .canvas import Image, Pose, ground_shadow
from .effects import Camera
from .figures import STRIDE, draw_person
from .wardrobe import Person

VIEWS = {"right": 0, "front": 90, "left": 180, "back": 270}


def crop(
    who: Person,
    seed: int = 0,
    *,
    view: str | float | None = None,
    camera: Camera | None = None,
    loose: float = 0.0,
    height_px: int = 128,
    place: places.Place | None = None,
) -> Image:
    """A picture half as wide as high. `seed` draws the pose, the background, the cut, and the view if none is given.

    `view` is "front", "back", "left", "right" or degrees (0 faces right, 90 the camera). `loose` runs from 0, a tight
    cut, to 1, where the person fills 65% to 105% of the height and stands off centre, as a poor detector cuts.
    """
    rng = np.random.default_rng([who.seed, seed, 10])
    degrees, travelled, swing = rng.uniform((0, 0, 0.3), (360, STRIDE, 1)).tolist()
    if view is not None:
        degrees = VIEWS[view] if isinstance(view, str) else view
    shrink, right, down = (loose * rng.uniform((-0.1, -0.07, -0.06), (0.3, 0.07, 0.06))).tolist()
    figure_px = height_px * (0.95 - shrink)
    foot_px = (height_px * (0.25 + right), height_px * (0.495 + down) + figure_px / 2)

    anywhere = ("street", "shop", "yard")[rng.integers(3)]
    scene = places.backdrop(place or anywhere, int(rng.integers(2)), (480, 360))
    left, top = rng.integers((0, 60), (480 - 64, 360 - 128))
    picture = cv2.resize(scene[top : top + 128, left : left + 64], (height_px // 2, height_px))
    ground_shadow(foot_px, 0.26 * figure_px, 0.06 * figure_px, 0.3).paste(picture)
    draw_person(who, Pose(math.radians(degrees), travelled, swing), foot_px, figure_px).paste(picture)
    return (camera or Camera()).expose(picture, rng.uniform(0, 1000))


def write_crowd(
    folder: str | Path,
    people: Sequence[Person],
    cameras: Sequence[Camera],
    *,
    clips: int = 1,
    crops: int = 3,
    loose: float = 0.3,
) -> dict[Path, int]:
    """Write `clips` clips of each person under each camera, as `cam0/0007-0/0.jpg` for person 7.

    Within a clip the view changes little, as in a real track. Returns each clip's folder with its person's number.
    """
    truth = {}
    for camera_number, camera in enumerate(cameras):
        place = ("street", "shop", "yard")[camera_number % 3]
        for number, who in enumerate(people):
            rng = np.random.default_rng([camera_number, number, 11])
            for clip in range(clips):
                clip_folder = Path(folder, f"cam{camera_number}", f"{number:04d}-{clip}")
                clip_folder.mkdir(parents=True, exist_ok=True)
                truth[clip_folder] = number
                for index, view in enumerate(rng.normal(rng.uniform(0, 360), 20, crops).tolist()):
                    picture = crop(who, int(rng.integers(2**31)), view=view, camera=camera, loose=loose, place=place)
                    (clip_folder / f"{index}.jpg").write_bytes(cv2.imencode(".jpg", picture)[1].tobytes())
    return truth
