"""Score clips against boxes drawn round people, or against the times of visits."""

import csv
from collections import Counter, defaultdict
from pathlib import Path

import av
import numpy as np
from scipy.optimize import linear_sum_assignment

import survidx

FRAME, PERSON, BOX, COUNTS = 0, 1, slice(2, 6), 6  # the truth's columns; COUNTS is 0 where a miss does not count
MIN_IOU = 0.3  # for a match: loose, as motion takes in shadows and loses feet
MIN_INSIDE = 0.5  # share of a true box that a clip's box must hold for somebody who watches the clip to see it
MIN_OWN = 0.25  # share of a person's counted boxes that the clips in which they are the main person must match
TIME_SLACK_S = 1e-3  # boxes' times are rounded


def read_boxes(path: Path, first_frame: int, people: Path | None = None) -> np.ndarray:
    """Rows of frame from 0, person, x, y, width, height, counts. `people` is a CSV that gives each track its person."""
    truth = np.loadtxt(path, delimiter=",", ndmin=2)
    truth[:, FRAME] -= first_frame
    if people:
        person_of = dict(list(csv.reader(people.read_text().splitlines()))[1:])
        names = [person_of[str(int(track))] for track in truth[:, PERSON]]
        truth[:, PERSON] = np.unique(names, return_inverse=True)[1]
    return truth


def frame_rate(video: Path) -> float:
    with av.open(str(video)) as opened:
        return float(opened.streams.video[0].guessed_rate)


def clips_of(video: Path, index: Path, neural: bool = False) -> list[survidx.Clip]:
    """Index one video afresh, and return its clips with their boxes."""
    if faults := survidx.ingest(video, timezone="UTC", neural=neural, index=index).faults:
        raise survidx.UnreadableFileError(faults[0].path, faults[0].cause)
    return survidx.clips(boxes=True, index=index)


def score_boxes(clips: list[survidx.Clip], truth: np.ndarray, fps: float) -> dict[str, float]:
    """The figures that docs/methods/accuracy.md defines. Clips of groups count only for `seen`."""
    paths = [np.array(clip.boxes) + np.array([clip.offset_s, 0, 0, 0, 0]) for clip in clips]
    is_single = np.array([getattr(clip, "label", None) != "group" for clip in clips], bool)
    shown, counted = defaultdict(Counter), Counter()  # matched boxes: by clip, then person; by clip and person
    seen = offered = 0
    for frame in range(int(truth[:, FRAME].max()) + 1):
        true = truth[truth[:, FRAME] == frame]
        present, boxes = _boxes_at(paths, frame / fps)
        shared, true_areas = shared_areas(boxes, true[:, BOX]), true[:, BOX][:, 2:].prod(axis=1)
        seen += true[(shared >= MIN_INSIDE * true_areas).any(axis=0), COUNTS].sum()
        ious = (shared / (np.add.outer(boxes[:, 2:].prod(axis=1), true_areas) - shared))[is_single[present]]
        singles = present[is_single[present]]
        offered += len(singles)
        for row, column in zip(*linear_sum_assignment(ious * (ious >= MIN_IOU), maximize=True), strict=True):
            if ious[row, column] >= MIN_IOU:
                shown[singles[row]][true[column, PERSON]] += 1
                counted[singles[row], true[column, PERSON]] += true[column, COUNTS]

    wanted = Counter(truth[truth[:, COUNTS] > 0, PERSON])
    main_person = {clip: people.most_common(1)[0][0] for clip, people in shown.items()}
    own = Counter()
    for clip, person in main_person.items():
        own[person] += counted[clip, person]
    matched = sum(people.total() for people in shown.values())
    return {
        "seen": seen / wanted.total(),
        "own_clip": sum(own[person] >= MIN_OWN * count for person, count in wanted.items()) / len(wanted),
        "recall": counted.total() / wanted.total(),
        "precision": matched / max(offered, 1),
        "purity": sum(shown[clip][person] for clip, person in main_person.items()) / max(matched, 1),
        "clips_each": len(main_person) / max(len(set(main_person.values())), 1),
    }


def score_visits(clips: list[survidx.Clip], visits: np.ndarray) -> dict[str, float]:
    """For people who come one at a time. `visits` holds the start and end of each, in seconds."""
    spans = np.reshape([(clip.offset_s, clip.offset_s + clip.duration_s) for clip in clips], (-1, 2))
    spans = spans[[clip.kind == "person" and getattr(clip, "label", None) != "group" for clip in clips]]
    shared_s = (np.minimum.outer(spans[:, 1], visits[:, 1]) - np.maximum.outer(spans[:, 0], visits[:, 0])).clip(0)
    meets = shared_s > 0
    return {
        "visits_found": meets.any(axis=0).mean(),
        "in_one_clip": shared_s.max(axis=0, initial=0).sum() / np.diff(visits).sum(),
        "clips_each": meets.sum() / max(meets.any(axis=0).sum(), 1),
        "stray_clips": (meets.sum(axis=1) != 1).sum(),
    }


def _boxes_at(paths: list[np.ndarray], time_s: float) -> tuple[np.ndarray, np.ndarray]:
    """Which clips are running at that time, and their boxes."""
    present = [n for n, path in enumerate(paths) if path[0, 0] - TIME_SLACK_S <= time_s <= path[-1, 0] + TIME_SLACK_S]
    boxes = [[np.interp(time_s, paths[n][:, 0], side) for side in paths[n][:, 1:].T] for n in present]
    return np.array(present, int), np.reshape(boxes, (-1, 4))


def shared_areas(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area that each x, y, width, height row of `a` shares with each of `b`."""
    starts = np.maximum(a[:, None, :2], b[None, :, :2])
    ends = np.minimum((a[:, :2] + a[:, 2:])[:, None], (b[:, :2] + b[:, 2:])[None])
    return (ends - starts).clip(0).prod(axis=2)
