"""What recorders do to pictures, and cameras that turn, on rendered footage of one known walk."""

from datetime import timedelta

import cv2
import numpy as np
import pytest
from synthetic import Scene, across, person
from synthetic.video import write_video

import survidx
from survidx.media.probe import probe
from survidx.pipeline.extract.video import extract
from survidx.records import CAMERA_MOVED, Part, Stretch

WALK = across(person(1, top="red", bottom="navy"), 3, 9)
SCENE, EMPTY = Scene([WALK]), Scene()
FLAKES = np.random.default_rng(0).uniform((0, 0, 3, -20, 40), (320, 240, 8, 20, 110), (45, 5))


def blank(level):
    return lambda time_s: np.full_like(SCENE.frame(0), level) if 5.5 < time_s < 6.4 else SCENE.frame(time_s)


def smeared(time_s):
    frame = SCENE.frame(time_s)
    if 1 < time_s % 2 < 1.7:
        frame[185:] = frame[185]
    return frame


def snowing(scene):
    def frame(time_s):
        night = scene.frame(time_s) // 2
        for x, y, radius, across_px_s, down_px_s in FLAKES:
            centre = round((x + across_px_s * time_s) % 320), round((y + down_px_s * time_s) % 240)
            cv2.circle(night, centre, round(radius), (235, 235, 235), cv2.FILLED)
        return cv2.GaussianBlur(night, (0, 0), 0.8)

    return frame


def turned(scene, left_px):
    return lambda time_s: np.ascontiguousarray(scene.frame(time_s)[30:210, round(left_px(time_s)) :][:, :240])


def film(path, frame, duration_s=10):
    write_video(path, (frame(number / 10) for number in range(10 * duration_s)), fps=10)
    found = probe(str(path))
    return extract(Stretch((Part(str(path), found, 0.0, found.duration_s, 0.0),)))


TROUBLES = {
    "two pictures a second, padded with copies": lambda time_s: SCENE.frame(time_s // 0.5 * 0.5),
    "one picture a second, padded with copies": lambda time_s: SCENE.frame(time_s // 1),
    "frozen": lambda time_s: SCENE.frame(5 if 5 < time_s < 7 else time_s),
    "black": blank(0),
    "green": blank((0, 135, 0)),
    "smeared": smeared,
    "on its side": lambda time_s: cv2.rotate(SCENE.frame(time_s), cv2.ROTATE_90_CLOCKWISE),
    "turned at once": turned(SCENE, lambda time_s: 0 if time_s < 1.5 else 60),
    "turned slowly": turned(SCENE, lambda time_s: np.interp(time_s, (0.5, 2), (80, 20))),
    "snow": snowing(SCENE),
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_one_walk_is_one_track_of_a_person(tmp_path, trouble):
    extraction = film(tmp_path / "cam.mp4", TROUBLES[trouble])
    (track,) = extraction.tracks
    assert track.label == "person"
    assert track.boxes[0, 0] < 4.8 and track.boxes[-1, 0] > 7.4
    assert not extraction.losses


def test_snow_alone_is_nobody(tmp_path):
    assert not film(tmp_path / "cam.mp4", snowing(EMPTY), 6).tracks


def test_a_camera_that_keeps_moving_makes_no_clips_and_is_named(tmp_path, index):
    film(tmp_path / "patrol.mp4", turned(EMPTY, lambda time_s: 40 + 40 * np.sin(0.7 * time_s)))
    summary = survidx.ingest(tmp_path / "patrol.mp4", index=index)
    assert summary.clips == 0
    assert [(fault.path, CAMERA_MOVED in fault.cause) for fault in summary.faults] == [
        (str(tmp_path / "patrol.mp4"), True)
    ]
    (turning,) = (span for span in survidx.status(index=index).cameras[0].coverage if span.state == "damaged")
    second = timedelta(seconds=1)
    then = survidx.Filter(since=turning.start + second, until=turning.end - second)
    assert "lacks footage" in survidx.query(wearing="red", where=then, index=index).notes[-1]
