"""Score the boxes that are offered in screenshots, against the true ones of real footage.

    python scripts/score_screenshots.py INDEX...

Each video of an index has a `boxes.csv` beside it, as docs/methods/accuracy.md describes.
"""

import sys
from collections import Counter
from pathlib import Path

import av
import cv2
import numpy as np

import survidx
from survidx.vision import boxes

FRAMES = 32  # of each video
FRAMED_EVERY = 4
SAME_BOX = 0.5  # intersection over union
HELD, APART = 0.6, 0.5  # a box holds two if it has this share of each, and less than that of one is behind the other


def corners(box):
    return box[0], box[1], box[0] + box[2], box[1] + box[3]


def framed(picture, rng, is_phone):
    """The picture within a player's window or on a phone's screen, and its left, top and scale there."""
    width, height = (1080, 2340) if is_phone else (1920, 1080)
    screen = np.full((height, width, 3), rng.choice([16, 240]), np.uint8)
    for _ in range(40):
        corner, colour = (int(rng.integers(width)), int(rng.integers(height))), rng.integers(0, 255, 3).tolist()
        cv2.putText(screen, "Playback 14:02 CH1", corner, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.5, 1.5), colour, 2)
    scale = min(width / picture.shape[1], height / picture.shape[0]) * (1 if is_phone else rng.uniform(0.5, 0.95))
    shown = cv2.resize(picture, None, fx=scale, fy=scale)
    left, top = (int(rng.integers(room + 1)) for room in (width - shown.shape[1], height - shown.shape[0]))
    screen[top : top + shown.shape[0], left : left + shown.shape[1]] = shown
    return screen, (left, top, scale)


def frames_of(video):
    """Yield evenly spread frames with people, each with its true rectangles and which of them count."""
    truth = np.loadtxt(Path(video).with_name("boxes.csv"), delimiter=",")
    truth[:, 0] -= video.endswith(".avi")  # the street's frames are numbered from 1
    wanted = set(np.quantile(np.unique(truth[:, 0]), np.linspace(0, 1, FRAMES), method="nearest").tolist())
    with av.open(video) as container:
        for number, frame in enumerate(container.decode(video=0)):
            if number in wanted:
                rows = truth[truth[:, 0] == number]
                yield frame.to_ndarray(format="bgr24"), [corners(row[2:6]) for row in rows], rows[:, 6] > 0


def tally(offered, true, counts):
    found = [any(boxes.iou(rect, person) >= SAME_BOX for rect in offered) for person in true]
    total = Counter(people=int(counts.sum()), found=int(counts[found].sum()), offered=len(offered))
    for rect in offered:
        held = [
            p for p in true if boxes.overlap(rect, p) * min(boxes.area(rect), boxes.area(p)) >= HELD * boxes.area(p)
        ]
        fit = max(boxes.iou(rect, person) for person in true)
        if any(boxes.overlap(one, other) < APART for one in held for other in held):
            total["two"] += 1
        else:
            total["one" if fit >= SAME_BOX else "neither"] += 1
    return total


def score(index):
    rng, whole, within = np.random.default_rng(0), Counter(), Counter()
    for video, camera in {clip.video: clip.camera for clip in survidx.clips(index=index)}.items():
        for number, (picture, true, counts) in enumerate(frames_of(video)):
            cases = [(whole, picture, (0, 0, 1))]
            if number % FRAMED_EVERY == 0:
                cases += [(within, *framed(picture, rng, is_phone)) for is_phone in (False, True)]
            for total, shown, (left, top, scale) in cases:
                found = survidx.find_people(cv2.imencode(".jpg", shown)[1].tobytes(), index=index)
                rects = [boxes.shifted(corners(box), -left, -top) for box in (found.boxes if found else ())]
                total.update(tally([tuple(side / scale for side in rect) for rect in rects], true, counts))
                total.update(pictures=1, recognised=bool(found and found.camera == camera))
    return whole, within


if __name__ == "__main__":
    for index in sys.argv[1:]:
        for name, total in zip(("whole", "framed"), score(index), strict=True):
            columns = "pictures recognised people found offered one two neither"
            print(f"{Path(index).name:10} {name:7}", *(f"{column} {total[column]}" for column in columns.split()))
