"""Score tracks against drawn boxes, on a video and on altered copies of it.

    python scripts/score_tracking.py vtest.avi boxes.csv --people track_to_person.csv

The boxes are in the MOT format: frame from 1, track, x, y, width, height, and 0 where a miss does not count.
"""

import argparse
import csv
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import av
import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from survidx.media.encode import write_video
from survidx.media.probe import probe
from survidx.pipeline.extract.video import extract
from survidx.records import Part, Stretch

MIN_OVERLAP = 0.3


def overlaps(a, b):
    """Intersection over union of each x, y, width, height row of `a` with each of `b`."""
    starts = np.maximum(a[:, None, :2], b[None, :, :2])
    ends = np.minimum((a[:, :2] + a[:, 2:])[:, None], (b[:, :2] + b[:, 2:])[None])
    shared = np.maximum(ends - starts, 0).prod(axis=2)
    return shared / (np.add.outer(a[:, 2] * a[:, 3], b[:, 2] * b[:, 3]) - shared)


def score(tracks, truth, fps):
    """Recall and precision of boxes, and the share of matched boxes that show their track's main person."""
    shown, offered, recalled = defaultdict(Counter), 0, 0
    for frame in range(int(truth[:, 0].max()) + 1):
        time_s, true = frame / fps, truth[truth[:, 0] == frame]
        present = [track for track in tracks if track.boxes[0, 0] - 1e-3 <= time_s <= track.boxes[-1, 0] + 1e-3]
        found = [[np.interp(time_s, track.boxes[:, 0], side) for side in track.boxes[:, 1:].T] for track in present]
        fits = overlaps(np.reshape(found, (-1, 4)), true[:, 2:6])
        offered += len(present)
        for row, column in zip(*linear_sum_assignment(fits, maximize=True), strict=True):
            if fits[row, column] >= MIN_OVERLAP:
                shown[present[row]][true[column, 1]] += 1
                recalled += true[column, 6]
    matched = sum(people.total() for people in shown.values())
    purity = sum(max(people.values()) for people in shown.values()) / max(matched, 1)
    return recalled / truth[:, 6].sum(), matched / max(offered, 1), purity


def copies(frames, truth):
    """Name, frames, true boxes, and how many frames of the original each frame stands for."""
    mirrored, backwards, halved = truth.copy(), truth.copy(), truth.copy()
    mirrored[:, 2] = frames[0].shape[1] - truth[:, 2] - truth[:, 4]
    backwards[:, 0] = len(frames) - 1 - truth[:, 0]
    halved[:, 2:6] /= 2
    yield "mirrored", (cv2.flip(frame, 1) for frame in frames), mirrored, 1
    yield "reversed", frames[::-1], backwards, 1
    yield "half size", (cv2.resize(f, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for f in frames), halved, 1
    yield "grey", (cv2.cvtColor(cv2.cvtColor(f, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR) for f in frames), truth, 1
    yield "every 3rd frame", frames[::3], truth, 3
    yield "every 5th frame", frames[::5], truth, 5


def report(name, path, truth, fps):
    found = probe(path)
    tracks = extract(Stretch((Part(path, found, 0.0, found.duration_s, 0.0),))).tracks
    figures = " | ".join(f"{figure:.2f}" for figure in score(tracks, truth, fps))
    print(f"| {name} | {len(tracks)} | {figures} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", type=Path, help="at a steady rate, and short enough to hold in memory")
    parser.add_argument("boxes", type=Path)
    parser.add_argument("--people", type=Path, help="a CSV of track and person, with a header; default: all differ")
    arguments = parser.parse_args()

    truth = np.loadtxt(arguments.boxes, delimiter=",", ndmin=2)
    truth[:, 0] -= 1
    if arguments.people:
        person_of = dict(list(csv.reader(arguments.people.read_text().splitlines()))[1:])
        truth[:, 1] = np.unique([person_of[str(int(track))] for track in truth[:, 1]], return_inverse=True)[1]
    with av.open(str(arguments.video)) as video:
        fps = float(video.streams.video[0].guessed_rate)
        frames = [frame.to_ndarray(format="bgr24") for frame in video.decode(video=0)]

    print("| Video | Tracks | Recall | Precision | Purity |\n| --- | --- | --- | --- | --- |")
    report("as filmed", str(arguments.video), truth, fps)
    with tempfile.TemporaryDirectory() as folder:
        for name, altered, boxes, step in copies(frames, truth):
            write_video(path := f"{folder}/copy.mp4", altered, fps / step)
            report(name, path, boxes, fps)


if __name__ == "__main__":
    main()
