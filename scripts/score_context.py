"""Print what time and place add to looks: on real video, and on real crowds with simulated times.

python scripts/score_context.py DATA SCRATCH

DATA is laid out as docs/methods/accuracy.md says. The indexes are kept in SCRATCH, and used again.
"""

import argparse
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
from scoring.matching import average_precision
from scoring.tracking import BOX, FRAME, MIN_IOU, PERSON, frame_rate, read_boxes

import survidx
from survidx.jobs.common.reading import open_index
from survidx.model.context.record import fit_context
from survidx.model.context.sightings import Sightings
from survidx.pipeline.catalogue.tracks import agreement
from survidx.search.context import ContextTerm
from survidx.search.ranking import Ranker

VIDEOS = {"street": "street/vtest.avi", "terrace": "scenes/terrace", "mall": "scenes/mall"}
CROWDS, CROPS_A_CLIP = ("ward", "viper"), 3
ARRIVAL_GAP_S, IN_VIEW_S, WALK_S, WALK_SPREAD, DAWDLERS, DAWDLE_S = 30, 6, 30, 0.25, 0.2, 600


def person_shown(clip: survidx.Clip) -> int:
    """The true person whom most of the clip's boxes fit, or -1."""
    video = Path(clip.video)
    people = next(video.parent.glob("track_to_person.csv"), None)
    truth = read_boxes(video.with_name("boxes.csv"), first_frame=int(people is not None), people=people)
    seen = np.column_stack([truth[:, FRAME] / frame_rate(video) - clip.offset_s, truth[:, BOX]])
    fits = Counter()
    for person in np.unique(truth[:, PERSON]):
        fits[int(person)] = (agreement(seen[truth[:, PERSON] == person], np.array(clip.boxes)) >= MIN_IOU).sum()
    return fits.most_common(1)[0][0] if fits.total() and clip.label == "person" else -1


def simulated_term(opened, who: np.ndarray) -> ContextTerm:
    """People come at random and pass the cameras in order, half of them backwards. Some dawdle between two."""
    random, camera, count = np.random.default_rng(0), opened.clips["camera"][:], len(who)
    shape = who.max() + 1, camera.max() + 1
    walks_s = WALK_S * random.lognormal(0, WALK_SPREAD, shape)
    walks_s += random.uniform(0, DAWDLE_S, shape) * (random.random(shape) < DAWDLERS)
    times_s = (IN_VIEW_S + walks_s).cumsum(axis=1) * random.choice([-1, 1], (shape[0], 1))
    start_s = (times_s + random.uniform(0, ARRIVAL_GAP_S * shape[0], (shape[0], 1)))[who, camera]
    # Crops have no places, so each clip is given ones that nobody could walk between.
    first, last = np.tile([0, 0, 0.1, 0], (count, 1)), np.tile([9, 9, 0.1, 0], (count, 1))
    seen = Sightings(camera, camera, start_s, start_s + IN_VIEW_S, who < 0, who >= 0, first, last)
    clips = {"camera": camera, "start_utc_s": start_s, "duration_s": np.full(count, IN_VIEW_S)}
    context = fit_context(seen, opened.ranker.vectors, np.empty((0, 2), int))
    return ContextTerm(context, opened.model, clips | {"time_source": np.ones(count, int)})


def figures(ranker: Ranker, who: np.ndarray) -> list[str]:
    """mAP, and the right and the wrong likely matches, with each clip of a known person as a query."""
    precisions, right, wrong = [], 0, 0
    for row in np.flatnonzero(who >= 0):
        ranking = ranker.rank(rows=[row], allowed=who >= 0, top=len(who))
        is_right = who[ranking.rows] == who[row]
        precisions += [average_precision(is_right, is_right.sum())] if is_right.any() else []
        right, wrong = right + (ranking.likely & is_right).sum(), wrong + (ranking.likely & ~is_right).sum()
    return [f"{np.mean(precisions):.2f}", str(right), str(wrong)]


def print_row(name: str, opened, ranker: Ranker, who: np.ndarray) -> None:
    by_looks = figures(Ranker(opened.model, opened.has_label("group")), who)
    counts = np.bincount(who[who >= 0])
    changes = " | ".join(f"{before} → {after}" for before, after in zip(by_looks, figures(ranker, who), strict=True))
    print(f"| {name} | {counts.sum()} | {(counts * (counts - 1)).sum()} | {changes} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    data, scratch = vars(parser.parse_args()).values()
    print(f"| Case | Clips | True matches | mAP | Likely and right | Likely and wrong |\n{'| --- ' * 6}|")
    for name, source in VIDEOS.items():
        survidx.ingest(data / source, index=scratch / name)
        opened, clips = open_index(scratch / name), survidx.clips(boxes=True, index=scratch / name)
        print_row(name, opened, opened.ranker, np.array([person_shown(clip) for clip in clips]))
    for name in CROWDS:
        for folder in (data / "crowds" / name).glob("*/*/"):
            (copy := scratch / f"{name}-crops" / folder.parent.name / folder.name).mkdir(parents=True, exist_ok=True)
            for file in sorted(folder.iterdir())[:CROPS_A_CLIP]:
                shutil.copyfile(file, copy / file.name)
        survidx.ingest(scratch / f"{name}-crops", crops=True, index=scratch / name)
        opened = open_index(scratch / name)
        who = np.unique([Path(clip.video).name for clip in opened.clips_at(range(len(opened)))], return_inverse=True)[1]
        print_row(f"{name}, simulated times", opened, Ranker(opened.model, context=simulated_term(opened, who)), who)


if __name__ == "__main__":
    main()
