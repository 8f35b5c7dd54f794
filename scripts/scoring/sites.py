"""Make sites of many shapes from public pictures of people, laid out `camera/person/picture`."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

FOLDERS = {"market": "crowds/market", "ward": "crowds/ward", "viper": "crowds/viper", "two-cameras": "two-cameras"}
PHOTOS = 48  # of one site
FIRST_SEED = 100


class Shot(NamedTuple):
    """A clip, or query photos."""

    crops: list
    person: int
    camera: int


class Site(NamedTuple):
    clips: list[Shot]
    photos: list[Shot]
    old_count: int = 0  # so many of the first clips share pictures, so they are not scored against each other
    cannot_links: np.ndarray = np.empty((0, 2), np.int64)


@dataclass(frozen=True)
class Recipe:
    source: str  # a key of `FOLDERS`
    people: int
    cameras: int
    crops: int = 8  # the most in a clip
    visits: int = 1  # the most clips into which a person's pictures under one camera are split
    lone: float = 0.25  # the share of people who have one clip only
    regulars: int = 0  # people each of whose pictures is a clip
    seed: int = 0


def recipes() -> list[Recipe]:
    """From a home to a shopping street, for each source."""
    shapes = {
        "market": [(400, 6), (200, 3), (150, 1), (100, 6), (100, 2), (50, 4), (40, 1), (30, 6), (30, 2), (20, 3)],
        "ward": [(70, 3), (70, 2), (60, 1), (40, 3), (30, 2), (25, 1), (20, 3)],
        "viper": [(316, 2), (200, 2), (100, 2), (100, 1), (50, 2), (30, 2), (20, 2)],
        "two-cameras": [(74, 2), (74, 2), (60, 1), (40, 2), (30, 2), (25, 1), (20, 2)],
    }
    homes = {"market": (6, 6, 6, 6, 3, 2, 1), "ward": (3, 3, 2, 1), "viper": (2, 2, 2), "two-cameras": (2, 2, 1, 1)}
    random, made = np.random.default_rng(0), []
    for source, sizes in shapes.items():
        made.append(Recipe(source, *sizes[0], seed=FIRST_SEED + len(made)))
        for people, cameras in [*sizes[1:], *((12, cameras) for cameras in homes[source]), (5, 2), (4, 1)]:
            crops, visits = int(random.choice([1, 3, 8, 8])), int(random.choice([1, 1, 2] if cameras > 1 else [2, 3]))
            lone, regulars = float(random.choice([0.1, 0.25, 0.4, 0.6])), int(random.choice([0, 0, 1, 3]))
            made.append(Recipe(source, people, cameras, crops, visits, lone, regulars, FIRST_SEED + len(made)))
    # A household or a shop's staff, and callers who come once. Like the regulars' clips, theirs are one picture.
    for source, cameras in [("market", 6), ("market", 3), ("ward", 3), ("ward", 2), ("ward", 1), ("two-cameras", 2)]:
        made.append(Recipe(source, 30, cameras, 1, 1, 1.0, 3 + len(made) % 4, FIRST_SEED + len(made)))
    return made


def make_site(data: Path, recipe: Recipe) -> Site:
    """A site's clips, and photos to ask for.

    Of every four photos, one is of somebody absent, one is from a camera under which that person has no clip, one is
    a picture withheld from a clip, and one is in turn a clip's own picture or from a camera that is not indexed.
    """
    random, pictures = np.random.default_rng(recipe.seed), pictures_in(data / FOLDERS[recipe.source])
    names = random.permutation(sorted({camera for tracks in pictures for camera in tracks})).tolist()
    cameras, foreign = names[: recipe.cameras], names[recipe.cameras :]
    seen = [person for person in random.permutation(len(pictures)).tolist() if set(pictures[person]) & set(cameras)]
    absent = min(PHOTOS // 4, max(recipe.people // 3, 2))
    clips, photos = [], []
    for number, person in enumerate(seen[: recipe.people + absent]):
        files = {name: random.permutation(pictures[person][name]).tolist() for name in pictures[person]}
        tracks = [(cameras.index(name), files[name]) for name in random.permutation(cameras) if name in files]
        if number < absent:
            photos.append(Shot([read_picture(tracks[0][1][0])], person, tracks[0][0]))
            continue
        is_regular = number - absent < recipe.regulars
        is_lone = not is_regular and random.random() < recipe.lone
        if len(photos) < PHOTOS:
            elsewhere = [files[name][0] for name in foreign if name in files]
            if number % 3 == 0 and len(tracks) > (1 if is_lone else 2):
                camera, track = tracks.pop()
                photos.append(Shot([read_picture(track[0])], person, camera))
            elif number % 6 == 2 and elsewhere:
                photos.append(Shot([read_picture(elsewhere[0])], person, -1))
            elif number % 6 == 5:
                photos.append(Shot([read_picture(tracks[0][1][0])], person, tracks[0][0]))
            elif len(tracks[0][1]) > 1:
                photos.append(Shot([read_picture(tracks[0][1].pop())], person, tracks[0][0]))
            elif is_lone and len(tracks) > 1:
                photos.append(Shot([read_picture(tracks[1][1][0])], person, tracks[1][0]))
        own = []
        for camera, track in tracks:
            visits = (
                len(track) if is_regular else min(random.integers(recipe.visits) + 1 + (len(cameras) == 1), len(track))
            )
            for part in np.array_split(sorted(track), visits):
                own.append(Shot([read_picture(path) for path in part[: recipe.crops]], person, camera))
        clips += own[:1] if is_lone else own
    return Site(clips, photos)


@cache
def pictures_in(folder: Path) -> list[dict[str, list[Path]]]:
    """Each person's pictures, by camera."""
    people = defaultdict(dict)
    for track in sorted(folder.glob("*/*/")):
        people[track.name][track.parent.name] = sorted(track.iterdir())
    return [people[name] for name in sorted(people)]


@cache
def read_picture(path: Path) -> np.ndarray:
    return cv2.imread(str(path))
