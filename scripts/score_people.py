"""Measure `survidx people`, with no count given, on indexes of footage whose people are known.

python scripts/score_people.py INDEX [INDEX ...]

A clip of ready-made crops shows the person whom its folder names. A clip of a video shows the person whose true box,
in the boxes.csv beside the video, it mostly covers; see docs/methods/accuracy.md. Clips of nobody are not scored.
"""

import argparse
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from scoring.tracking import BOX, FRAME, MIN_IOU, PERSON, frame_rate, read_boxes, shared_areas

import survidx


@cache
def truth_of(video):
    people = video.with_name("track_to_person.csv")
    layout = {"first_frame": 1, "people": people} if people.exists() else {"first_frame": 0}
    return read_boxes(video.with_name("boxes.csv"), **layout), frame_rate(video)


def person_in(clip):
    if (video := Path(clip.video)).is_dir():
        return video.name
    (truth, fps), shown = truth_of(video), Counter()
    for time_s, *box in clip.boxes:
        true = truth[truth[:, FRAME] == round((clip.offset_s + time_s) * fps)]
        shared = shared_areas(np.array([box]), true[:, BOX])[0]
        ious = shared / (box[2] * box[3] + true[:, BOX][:, 2:].prod(axis=1) - shared)
        shown[true[ious.argmax(), PERSON] if ious.max(initial=0) >= MIN_IOU else None] += 1
    return shown.most_common(1)[0][0]


def pairs(labels):
    return sum(count * (count - 1) // 2 for count in Counter(labels).values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("indexes", type=Path, nargs="+")
    print(f"| index | clips | people | groups | precision | recall | F |\n{'| --- ' * 7}|")
    for index in parser.parse_args().indexes:
        person_of = {clip.id: person_in(clip) for clip in survidx.clips(boxes=True, index=index)}
        found = enumerate(survidx.people(index=index))
        scored = [(n, person_of[clip]) for n, group in found for clip in group.clips if person_of[clip] is not None]
        groups, people = zip(*scored, strict=True)
        right, claimed, true = pairs(scored), pairs(groups), pairs(people)
        shares = [(right, claimed), (right, true), (2 * right, claimed + true)]
        figures = " | ".join(f"{part / whole:.2f}" if whole else "" for part, whole in shares)
        print(f"| {index.name} | {len(scored)} | {len(set(people))} | {len(set(groups))} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
