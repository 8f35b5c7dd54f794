"""Make sites where a few people have most of the clips, and sites of look-alikes, who must not pass for such."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
import synthetic

from .sites import FOLDERS, Shot, Site, pictures_in, read_picture
from .tracking import BOX, COUNTS, FRAME, PERSON, read_boxes, shared_areas

SCENES = {
    "terrace": ("scenes/terrace/north", "scenes/terrace/south"),
    "street": ("street",),
    "mall": ("scenes/mall/cam",),
}
FRAME_STEP, MAX_HIDDEN = 2, 0.2  # the share of a box that another may cover
TAKE_PICTURES = 8
RETURNS = 4  # of one regular
FIRST_SEED = 300


@dataclass(frozen=True)
class Haunt:
    source: str  # a key of `FOLDERS` or `SCENES`, or "rendered"
    people: int
    cameras: int
    crops: int  # in a clip
    visits: tuple[int, ...]  # the clips of each regular. Everybody else has one or two.
    alike: int = 0  # of those others, how many are the source's darkest people, or rendered in one uniform
    has_desk: bool = False  # only regulars pass the first camera, and there they have most of their clips
    together: float = 0  # the share of clips paired at random; two people under one camera are then seen side by side
    seed: int = 0


def haunts() -> list[Haunt]:
    made = [
        Haunt("ward", 40, 3, 1, (60,), together=1),
        Haunt("ward", 20, 3, 1, (300,)),
        Haunt("ward", 30, 3, 1, (15, 15, 15)),
        Haunt("ward", 12, 2, 1, (100, 30, 10)),
        Haunt("ward", 30, 1, 1, (60, 20), together=1),
        Haunt("ward", 50, 3, 1, (150, 40), has_desk=True),
        Haunt("market", 150, 6, 1, (200, 30)),
        Haunt("market", 12, 6, 1, (60,)),
        Haunt("market", 30, 6, 1, (30, 30, 30, 30)),
        Haunt("market", 120, 6, 3, (), alike=80),
        Haunt("market", 100, 1, 3, (), alike=60),
        Haunt("viper", 120, 2, 1, (), alike=80),
        Haunt("two-cameras", 60, 2, 1, (60,)),
        Haunt("two-cameras", 12, 2, 1, (300,)),
        Haunt("two-cameras", 20, 1, 1, (40, 40, 40)),
        Haunt("two-cameras", 30, 2, 1, (100, 20), has_desk=True),
        Haunt("terrace", 5, 2, 4, (300,)),
        Haunt("terrace", 5, 2, 4, (60, 60, 20), together=1),
        Haunt("terrace", 4, 1, 4, (150,)),
        Haunt("street", 8, 1, 4, (100,), together=1),
        Haunt("street", 8, 1, 4, (15, 15)),
        Haunt("street", 8, 1, 4, (60, 60, 30)),
        Haunt("mall", 18, 1, 4, (60,), together=1),
        Haunt("mall", 18, 1, 4, (30, 30)),
        Haunt("rendered", 20, 2, 2, (60,), together=1),
        Haunt("rendered", 20, 2, 2, (20, 10, 5)),
        Haunt("rendered", 10, 1, 2, (300,)),
        Haunt("rendered", 30, 3, 1, (1000, 20)),
        Haunt("rendered", 200, 2, 2, (), alike=150),
        Haunt("rendered", 80, 1, 2, (60,), alike=40),
        Haunt("rendered", 200, 2, 2, (), alike=150, together=0.6),
        Haunt("rendered", 80, 1, 2, (60,), alike=40, together=0.3),
    ]
    return [replace(haunt, seed=FIRST_SEED + number) for number, haunt in enumerate(made)]


def make_haunt(data: Path, haunt: Haunt) -> Site:
    """No source has hundreds of visits by one person, so a regular's old clips share pictures, cut and lit anew.

    The regular's returns and photos, and everybody else's clips, have pictures of their own.
    """
    random, old, new, photos = np.random.default_rng(haunt.seed), [], [], []

    def shot(pictures, person, camera, crops=haunt.crops):
        return Shot(
            [_cut_anew(pictures[n](), random) for n in random.permutation(len(pictures))[:crops]], person, camera
        )

    for person, tracks in enumerate(_people(data, haunt, random)):
        takes = {camera: _takes(pictures, haunt.source not in FOLDERS, random) for camera, pictures in tracks.items()}
        if person < len(haunt.visits):
            used = [(take, person, camera) for camera, own in takes.items() for take in own[max(len(own) // 3, 1) :]]
            spare = [(take, person, camera) for camera, own in takes.items() for take in own[: max(len(own) // 3, 1)]]
            odds = np.array([8 if haunt.has_desk and not camera else 1 for _, _, camera in used])
            old += [shot(*used[n]) for n in random.choice(len(used), haunt.visits[person], p=odds / odds.sum())]
            spare = [spare[n] for n in random.permutation(len(spare))[: 2 * RETURNS]]
            new += [shot(*take) for take in spare[::2]]
            photos += [shot(*take, crops=1) for take in spare[1::2]]
        elif cameras := [camera for camera in random.permutation(list(takes)).tolist() if camera >= haunt.has_desk]:
            visits = [
                (tracks[camera] if haunt.source in FOLDERS and len(cameras) > 1 else takes[camera][0], person, camera)
                for camera in cameras[:2]
            ]
            visits += [(take, person, cameras[0]) for take in takes[cameras[0]][1:2]]
            if person < haunt.people:
                new += [shot(*visit) for visit in visits[: 1 + person % 2]]
            else:
                photos.append(shot(*visits[0], crops=1))
    clips = old + new
    pairs = random.integers(len(clips), size=(round(haunt.together * len(clips) / 2), 2)).tolist()
    beside = [(a, b) for a, b in pairs if clips[a].camera == clips[b].camera and clips[a].person != clips[b].person]
    return Site(clips, photos, len(old), np.array(beside, np.int64).reshape(-1, 2))


def _takes(pictures: list, is_video: bool, random: np.random.Generator) -> list[list]:
    """A person's pictures under one camera, parted into what one clip may be made of, in random order."""
    size = min(TAKE_PICTURES, len(pictures) // 2) if is_video else 1
    return [pictures[start : start + size] for start in random.permutation(range(0, len(pictures) - size + 1, size))]


def _people(data: Path, haunt: Haunt, random: np.random.Generator) -> list[dict[int, list]]:
    """Each one's pictures by camera, as functions that give them. Regulars come first, and absent people last."""
    count, regulars = haunt.people + min(haunt.people // 4 + 1, 12), len(haunt.visits)
    if haunt.source == "rendered":
        uniform = range(count - haunt.alike, count)
        return [_rendered(1000 * haunt.seed + number, haunt.cameras, number in uniform) for number in range(count)]
    if haunt.source in SCENES:
        people = _filmed(data, haunt.source)
    else:
        people = [
            {name: [lambda path=path: read_picture(path) for path in paths] for name, paths in tracks.items()}
            for tracks in pictures_in(data / FOLDERS[haunt.source])
        ]
    names = random.permutation(sorted({name for tracks in people for name in tracks})).tolist()[: haunt.cameras]
    people = [
        {names.index(name): people[n][name] for name in names if name in people[n]}
        for n in random.permutation(len(people))
    ]
    people = [tracks for tracks in people if tracks]
    sizes = [sum(map(len, tracks.values())) * (len(tracks) >= min(haunt.cameras, 4)) for tracks in people]
    is_rich = np.greater_equal(sizes, np.quantile([size for size in sizes if size], 0.4))
    order = np.flatnonzero(is_rich)[:regulars].tolist()
    if haunt.alike:
        order += np.argsort([_lightness(next(iter(tracks.values()))[0]()) for tracks in people])[: haunt.alike].tolist()
    order = list(dict.fromkeys([*order, *range(len(people))]))[:count]
    return [people[n] for n in [*order[:regulars], *random.permutation(order[regulars:])]]


def _lightness(picture: np.ndarray) -> float:
    return float(cv2.resize(picture, (8, 16), interpolation=cv2.INTER_AREA)[3:12, 3:5].mean())


def _rendered(seed: int, cameras: int, is_in_uniform: bool) -> dict[int, list]:
    who = synthetic.person(seed, **{"top": "black", "bottom": "black"} if is_in_uniform else {})

    def track(number):
        setting = {"camera": synthetic.camera(number), "place": ("street", "shop", "yard")[number % 3], "loose": 0.3}
        return [lambda n=n: synthetic.crop(who, 1000 * number + n, **setting) for n in range(2400)]

    return {number: track(number) for number in range(cameras)}


@cache
def _filmed(data: Path, scene: str) -> list[dict[str, list]]:
    """The people in a scene's videos, as far as they are whole and in plain view, in order of time."""
    people = defaultdict(lambda: defaultdict(list))
    for name in SCENES[scene]:
        grouping = next((data / name).glob("track_to_person.csv"), None)
        truth = read_boxes(data / name / "boxes.csv", first_frame=int(scene == "street"), people=grouping)
        (video,) = (path for path in (data / name).iterdir() if path.suffix != ".csv")
        with av.open(str(video)) as opened:
            for number, frame in enumerate(opened.decode(video=0)):
                if number % FRAME_STEP or not len(rows := truth[truth[:, FRAME] == number]):
                    continue
                image, shared = frame.to_ndarray(format="bgr24"), shared_areas(rows[:, BOX], rows[:, BOX])
                is_clear = shared.sum(axis=1) <= (1 + MAX_HIDDEN) * shared.diagonal()
                for row in rows[is_clear & (rows[:, COUNTS] > 0)]:
                    x, y, width, height = row[BOX].round().astype(int)
                    if x > 0 and x + width < frame.width and y >= 0:
                        crop = image[y : y + height, x : x + width].copy()
                        people[row[PERSON]][name].append(lambda crop=crop: crop)
    return [{name: own for name, own in people[person].items() if len(own) >= 6} for person in sorted(people)]


def _cut_anew(picture: np.ndarray, random: np.random.Generator) -> np.ndarray:
    size = np.array(picture.shape[1::-1])
    zoom = np.exp(random.normal(0, 0.04) + random.normal(0, 0.03, 2))
    move = np.column_stack([np.diag(zoom), size * ((1 - zoom) / 2 + random.normal(0, (0.04, 0.02)))])
    moved = cv2.warpAffine(picture, move, size.tolist(), borderMode=cv2.BORDER_REFLECT)
    return cv2.convertScaleAbs(moved, alpha=np.exp(random.normal(0, 0.08)))
