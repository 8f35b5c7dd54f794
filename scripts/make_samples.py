"""Render sample_videos/: eight people arrive at a shop and leave again, under three cameras.

Usage: python scripts/make_samples.py [FOLDER]
"""

import csv
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import cv2
from synthetic import Camera, Car, Cat, Person, Scene, Walk, across, clock, crop, person

SIZE = (640, 360)
DURATION_S = 40
# x264's psychovisual tuning spends bits on sensor noise, which recorders do not.
ENCODING = {"preset": "medium", "crf": "28", "bf": "0", "psy": "0"}

PEOPLE = {
    "red-jacket": person(1, top="red", bottom="denim", pattern="jacket", accent="white"),
    "yellow-top": person(2, top="yellow", bottom="black", legwear="skirt", long_hair=True),
    "green-top": person(3, top="green", bottom="beige", bag="backpack", bag_colour="grey"),
    "striped-shirt": person(4, top="navy", bottom="denim", pattern="striped", accent="white", long_sleeves=False),
    "blue-sweater": person(5, top="blue", bottom="brown"),
    "white-shirt": person(6, top="white", bottom="navy", bag="shoulder", bag_colour="brown"),
    "orange-top": person(7, top="orange", bottom="olive", legwear="shorts", long_sleeves=False),
    "black-jacket": person(8, top="black", bottom="black", pattern="jacket", accent="grey"),
}
NEVER_FILMED = {"purple-top": person(9, top="purple", bottom="white")}
RED, YELLOW, GREEN, STRIPED, BLUE, WHITE, ORANGE, BLACK = PEOPLE.values()

CAMERAS = {
    "car-park": Scene(size=SIZE, place="yard", person_height=0.36, camera=Camera(1.08, (0.94, 1.0, 1.05))),
    "entrance": Scene(size=SIZE, seed=1, person_height=0.42, post=0.27, post_width=0.025,
                      camera=Camera(0.88, (1.1, 1.0, 0.92))),
    "shop": Scene(size=SIZE, place="shop", seed=2, person_height=0.48, shadow=0.2,
                  camera=Camera(1.0, (0.88, 1.0, 1.04), gamma=1.1)),
}  # fmt: skip


def stroll(who: Person, from_s: float, from_y: float, to_y: float, leftward: bool = False) -> Walk:
    """Eight seconds from edge to edge, on a slant."""
    from_x, to_x = (1.08, -0.08) if leftward else (-0.08, 1.08)
    return Walk(who, [(from_s, from_x, from_y), (from_s + 8, to_x, to_y)])


RECORDINGS = {
    ("car-park", "14:10:00"): [
        across(Car("teal"), 2, 6, y=0.64),
        stroll(RED, 7, 0.72, 0.9),
        stroll(YELLOW, 12, 0.92, 0.78),
        stroll(BLACK, 16, 0.66, 0.72, leftward=True),
        stroll(GREEN, 24, 0.8, 0.94),
        stroll(STRIPED, 30, 0.86, 0.7),
    ],
    ("entrance", "14:11:00"): [
        stroll(RED, 3, 0.88, 0.72),
        stroll(YELLOW, 9, 0.74, 0.86),
        stroll(BLUE, 13, 0.68, 0.72, leftward=True),
        stroll(GREEN, 21, 0.86, 0.76),
        stroll(STRIPED, 26, 0.72, 0.84),
        stroll(WHITE, 31, 0.88, 0.8),
    ],
    ("shop", "14:12:00"): [
        Walk(RED, [(3, -0.08, 0.9), (6.5, 0.42, 0.72), (9.5, 0.42, 0.72), (14, 1.08, 0.78)]),
        stroll(YELLOW, 11, 0.8, 0.92),
        stroll(GREEN, 19, 0.92, 0.76),
        stroll(ORANGE, 23, 0.7, 0.68, leftward=True),
        stroll(WHITE, 31, 0.78, 0.9),
    ],
    ("shop", "14:30:00"): [
        stroll(STRIPED, 3, 0.74, 0.9, leftward=True),
        stroll(BLUE, 7, 0.7, 0.72),
        stroll(RED, 15, 0.92, 0.8, leftward=True),
        Walk(BLACK, [(21, -0.08, 0.74), (26, 0.62, 0.7), (28, 0.62, 0.7), (32, 1.08, 0.86)]),
        stroll(YELLOW, 31, 0.7, 0.88, leftward=True),
    ],
    ("entrance", "14:31:00"): [
        stroll(STRIPED, 3, 0.86, 0.76, leftward=True),
        stroll(ORANGE, 9, 0.72, 0.86, leftward=True),
        stroll(RED, 16, 0.76, 0.88, leftward=True),
        stroll(BLACK, 23, 0.84, 0.72, leftward=True),
        stroll(WHITE, 30, 0.74, 0.84, leftward=True),
    ],
    ("car-park", "14:32:00"): [
        stroll(ORANGE, 3, 0.92, 0.76, leftward=True),
        stroll(RED, 10, 0.76, 0.92, leftward=True),
        across(Cat("black"), 17, 27, y=0.95),
        stroll(WHITE, 23, 0.74, 0.7, leftward=True),
        stroll(BLUE, 31, 0.9, 0.78, leftward=True),
    ],
}
SCREENSHOT = (("entrance", "14:11:00"), 7.0)


def scene_of(camera: str, start: str) -> Scene:
    burned_in = clock(f"2026-03-02 {start}", camera)
    return replace(CAMERAS[camera], walks=RECORDINGS[camera, start], effects=[burned_in])


def video_of(camera: str, start: str) -> str:
    return f"{camera}/{datetime.fromisoformat(f'2026-03-02 {start}'):%Y-%m-%d-%H-%M-%S}.mp4"


def true_visits() -> list[list[str]]:
    """The rows of truth.csv, header first."""
    names = {who: name for name, who in PEOPLE.items()}
    rows = [["person", "video", "from_s", "to_s", "x", "y", "w", "h"]]
    for recording in RECORDINGS:
        scene = scene_of(*recording)
        for walk in scene.walks:
            if walk.who in names:
                from_s, to_s = scene.span(walk)
                box = scene.box(walk, (from_s + to_s) / 2)
                rows.append([names[walk.who], video_of(*recording), *map(str, (from_s, to_s, *box))])
    return rows


def write_queries(folder: Path) -> None:
    """Photos from a camera that filmed none of the videos, and one whole frame from one that did."""
    folder.mkdir(parents=True, exist_ok=True)
    pictures = {
        name: crop(who, view=(35, 150)[who.seed % 2], loose=0.3, height_px=320, place="street")
        for name, who in (PEOPLE | NEVER_FILMED).items()
    }
    pictures["screenshot"] = scene_of(*SCREENSHOT[0]).frame(SCREENSHOT[1])
    for name, picture in pictures.items():
        (folder / f"{name}.jpg").write_bytes(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes())


def main(folder: Path) -> None:
    for recording in RECORDINGS:
        scene_of(*recording).write(folder / video_of(*recording), DURATION_S, codec_options=ENCODING)
    write_queries(folder / "queries")
    with open(folder / "truth.csv", "w", newline="") as table:
        csv.writer(table, lineterminator="\n").writerows(true_visits())


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent / "sample_videos")
