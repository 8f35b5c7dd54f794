"""What each step of matching is worth: leave one out at a time, and score what remains.

    python scripts/ablation.py FOLDER    real people, laid out camera/person/view.png under two cameras

Scores are rank-1 / mAP. A photo's own person under its own camera is left out of its ranking.
"""

import argparse
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple, get_args
from unittest.mock import patch

import cv2
import numpy as np
import synthetic
from scoring.sites import Shot

from survidx.model import chunklets, metric, pseudo_links
from survidx.model.fit import fit
from survidx.model.training_set import TrainingSet
from survidx.records import Method
from survidx.search import photos
from survidx.search.ranking import Ranker
from survidx.vision.appearance import histograms, stripes
from survidx.vision.appearance.describer import describer_for

NO_LINKS = np.empty((0, 2), np.int64)


def training_set_of(clips, *, histogram="stripes", trains=None, must_links=NO_LINKS, cannot_links=NO_LINKS):
    camera = np.array([clip.camera for clip in clips], np.int64)
    trains = np.ones(len(clips), bool) if trains is None else np.asarray(trains)
    moments = np.array([histograms.colour_moments(clip.crops) for clip in clips])
    casts = histograms.camera_casts(moments, camera, trains, camera.max(initial=-1) + 1)
    describer = describer_for(histogram)
    rows = [describer.describe(clip.crops, casts[clip.camera]).mean(axis=0) for clip in clips]
    descriptors = np.reshape(rows, (-1, describer.width)).astype(np.float16)
    return TrainingSet(
        camera,
        casts,
        describer,
        trains,
        np.asarray(must_links),
        np.asarray(cannot_links),
        lambda: iter([(np.arange(len(clips)), descriptors.astype(np.float32))]),
        lambda chosen: ((row, clips[row].crops) for row in chosen),
        chunklets.draw_lots(moments),
        lambda chosen: ((n, chunklets.describe_chunklet(describer, clips[n].crops, casts[camera[n]])) for n in chosen),
    )


class Scores(NamedTuple):
    rank_1: float
    mean_precision: float
    found_likely: float  # photos of indexed people whose best match is right and likely
    false_likely: float  # photos of absent people with any likely match

    def __str__(self):
        return f"{self.rank_1:.2f} / {self.mean_precision:.2f}"


def score(model, clips, queries, method="blend"):
    ranker, present, absent = Ranker(model), [], []
    person, camera = np.array([clip[1:] for clip in clips]).T
    for query in queries:
        ranking = ranker.rank(images=query.crops, method=method, top=len(clips))
        counts = (person[ranking.rows] != query.person) | (camera[ranking.rows] != query.camera)
        hits = np.flatnonzero(person[ranking.rows[counts]] == query.person)
        if len(hits):
            precision = np.mean(np.arange(1, len(hits) + 1) / (hits + 1))
            present.append((hits[0] == 0, precision, hits[0] == 0 and ranking.likely[counts][0]))
        elif counts.all():
            absent.append(ranking.likely.any())
    return Scores(*np.mean(present, axis=0), np.mean(absent) if absent else np.nan)


def rendered_crowd(people, cameras, *, absent=0, views=(2, 12), loose=1.0):
    """Single pictures of people who each pass two or more cameras, and a photo of each from one of those."""
    random, clips, queries = np.random.default_rng(0), [], []
    for number in range(people + absent):
        who, shots = synthetic.person(number), []
        for camera in random.permutation(cameras)[: random.integers(2, cameras + 1)].tolist():
            setting = {"camera": synthetic.camera(camera), "place": ("street", "shop", "yard")[camera % 3]}
            for view in random.normal(random.uniform(0, 360), 30, random.integers(*views) + (not shots)).tolist():
                picture = synthetic.crop(who, int(random.integers(2**31)), view=view, loose=loose, **setting)
                shots.append(Shot([picture], number, camera))
        queries.append(shots[0])
        clips += shots[1:] if number < people else []
    return clips, queries


def loosely_cut(image, random):
    """As a poor detector cuts: 64 by 128, off centre, smaller or cropped, blurred, and lit a little otherwise."""
    height, width = image.shape[:2]
    for _ in range(6):  # thin mirrored strips, so that the margin is background and not a second person
        image = cv2.copyMakeBorder(image, 4, 4, 3, 3, cv2.BORDER_REFLECT)
    zoom = random.uniform(0.78, 1.05)
    scale = np.array([64 / width * zoom * random.uniform(0.8, 1), 128 / height * zoom])
    shift = random.normal((32, 64), (4, 5)) - scale * image.shape[1::-1] / 2
    cut = cv2.warpAffine(image, np.column_stack([np.diag(scale), shift]), (64, 128), borderMode=cv2.BORDER_REFLECT)
    return cv2.convertScaleAbs(
        cv2.GaussianBlur(cut, (0, 0), random.uniform(0.4, 1.2)), alpha=random.uniform(0.85, 1.15)
    )


def real_cases(folder):
    """Clips and queries. Every second person is asked for, and every seventh is left out of the index."""
    random, tight, loose = np.random.default_rng(0), [], []
    for camera, camera_folder in enumerate(sorted(path for path in folder.iterdir() if path.is_dir())):
        for person, person_folder in enumerate(sorted(camera_folder.iterdir())):
            views = [cv2.imread(str(path)) for path in sorted(person_folder.iterdir())]
            views = [views[number] for number in random.permutation(len(views))]
            tight.append(Shot(views, person, camera))
            loose.append(Shot([loosely_cut(view, random) for view in views], person, camera))

    def singles(shots, views):
        return [shot._replace(crops=[crop]) for shot in shots for crop in shot.crops[views]]

    def indexed(shots):
        return [shot._replace(crops=shot.crops[2:]) for shot in shots if shot.person % 7]

    def asked(shots):
        return singles([shot for shot in shots if shot.person % 2 or not shot.person % 7], np.s_[:2])

    return {
        "Clips": (indexed(tight), asked(tight)),
        "Loose photos": (indexed(tight), asked(loose)),
        "Loose singles": (singles(indexed(loose), np.s_[:]), asked(loose)),
        "Unknown camera": ([s for s in indexed(tight) if s.camera == 0], [s for s in asked(tight) if s.camera == 1]),
    }


def without_steps():
    """Each row's name, its histogram, and the change that takes its step out."""
    yield "The paper's 5x5x5 histogram", "paper", nullcontext()
    for name, module, attribute, value in (
        (
            "stripe Gaussians",
            histograms,
            "stripe_gaussians",
            lambda lab: np.zeros((len(lab), stripes.GAUSSIAN_WIDTH)),
        ),
        ("stripe histograms", stripes, "COLOUR_WEIGHT", 0),
        ("cameras' casts", histograms, "TRUST_CLIPS", 1e9),
        ("cameras' centres", metric, "TRUST_CLIPS", 1e9),
        ("disturbed copies", chunklets, "COPIES_PER_CHUNKLET", 0),
        ("guessed links", pseudo_links, "ROUNDS", 0),
        ("recutting photos", photos, "CUTS", ()),
    ):
        yield f"Without {name}", "stripes", patch.object(module, attribute, value)


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def steps(folder):
    cases = real_cases(folder)
    print_row("", *cases)
    print_row(*["---"] * (len(cases) + 1))
    built = [(fit(training_set_of(clips)), clips, queries) for clips, queries in cases.values()]
    results = {method: [score(*case, method) for case in built] for method in get_args(Method)}
    for method, scores in results.items():
        print_row(f"`{method}`", *scores)
    for name, histogram, change in without_steps():
        with change:
            print_row(name, *(score(fit(training_set_of(c, histogram=histogram)), c, q) for c, q in cases.values()))
    print_row("Right and likely", *(f"{scores.found_likely:.2f}" for scores in results["blend"]))
    print_row("Absent, yet likely", *(f"{scores.false_likely:.2f}" for scores in results["blend"]))
    print_row("Clips, photos", *(f"{len(clips)}, {len(queries)}" for clips, queries in cases.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    steps(parser.parse_args().folder)
