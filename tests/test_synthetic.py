"""Other tests trust the renderer's answers, so they are checked here against its pixels."""

import csv
from dataclasses import replace
from pathlib import Path

import av
import cv2
import make_samples
import numpy as np
import pytest
import synthetic
from synthetic import Camera, Car, Cat, Scene, Walk, across, crop, person, write_crowd

SAMPLES = Path(__file__).parent.parent / "sample_videos"
RED = person(1, top="red", bottom="blue")
GREEN = person(2, top="green", bottom="black")


def clean(*walks, **options):
    return Scene(walks, camera=Camera(noise=0), shadow=0, **options)


def standing(who, x, y):
    return Walk(who, [(0, x, y), (10, x, y)])


def changed_box(scene, time_s):
    difference = cv2.absdiff(scene.frame(time_s), replace(scene, walks=()).frame(time_s)).max(axis=2)
    return cv2.boundingRect((difference > 20).astype(np.uint8))


def chest_colour(picture, box):
    x, y, width, height = box
    return picture[y + round(0.32 * height), x + width // 2].astype(int)


def decode(path):
    with av.open(path) as video:
        return [(frame.time, frame.key_frame, frame.to_ndarray(format="bgr24")) for frame in video.decode(video=0)]


@pytest.mark.parametrize("who", [RED, Car(), Cat()], ids=["person", "car", "cat"])
@pytest.mark.parametrize("time_s", [1.0, 2.0, 5.0])
def test_true_box_encloses_the_pixels_that_changed(who, time_s):
    scene = clean(walk := across(who, 0, 6))
    np.testing.assert_allclose(scene.box(walk, time_s), changed_box(scene, time_s), atol=2)


def test_a_walk_across_begins_and_ends_out_of_view():
    scene = clean(walk := across(RED, 2, 8, leftward=True))
    first_s, last_s = scene.span(walk)
    assert 2 < first_s < 2.6 and 7.4 < last_s < 8
    assert scene.box(walk, first_s)[0] > 300 > 20 > scene.box(walk, last_s)[0]
    assert [scene.box(walk, time_s) for time_s in (1, first_s - 0.1, last_s + 0.1, 9)] == [None] * 4


def test_figures_stand_on_their_waypoint_and_grow_with_nearness():
    for y, height_share in ((0.8, 0.36), (0.45, 0.18)):
        walk = standing(person(3, height=1.0), 0.25, y)
        left, top, width, height = clean(walk).box(walk, 1)
        np.testing.assert_allclose((left + width / 2, top + height, height), (80, y * 240, height_share * 240), atol=4)


def test_limbs_swing_only_while_walking():
    scene = clean(walk := Walk(RED, [(0, 0.1, 0.8), (3, 0.6, 0.8), (6, 0.6, 0.8)]))
    widths = [scene.box(walk, tenth / 10)[2] for tenth in range(5, 20)]
    assert max(widths) > 1.5 * min(widths)
    np.testing.assert_array_equal(scene.frame(4), scene.frame(5.3))


def test_the_nearer_hides_the_farther_and_a_post_hides_both():
    near, far = standing(RED, 0.5, 0.82), standing(GREEN, 0.5, 0.8)
    for scene in (clean(near, far), clean(far, near)):
        _, green, red = chest_colour(scene.frame(1), scene.box(near, 1))
        assert red > 2 * green
    assert changed_box(clean(near, far, post=0.5, post_width=0.2), 1) == (0, 0, 0, 0)


@pytest.mark.parametrize("name", ["clouds", "infrared", "noise", "clock", "insect", "rain", "leaves", "shake"])
def test_a_nuisance_shows_and_depends_on_the_time_alone(name):
    scene, again = (clean(effects=[getattr(synthetic, name)()]) for _ in range(2))
    whole = list(scene.frames(0.6))
    np.testing.assert_array_equal(whole[3:], list(again.frames(0.3, from_s=0.3)))
    assert cv2.absdiff(whole[0], clean().frame(0)).max() > 25


def test_light_noise_and_infrared_have_the_strength_asked_for():
    plain = clean().frame(0).astype(float)
    switched = clean(effects=[synthetic.light_switch(2, gain=0.5)])
    assert [switched.frame(t).mean() / plain.mean() for t in (1.9, 2)] == pytest.approx([1, 0.5], abs=0.01)
    assert (Scene(camera=Camera(noise=6)).frame(0) - plain).std() == pytest.approx(6, rel=0.05)
    tinted = Scene(camera=Camera(0.8, (1.2, 1, 0.7))).frame(0)
    assert tinted.mean(axis=(0, 1)) / plain.mean(axis=(0, 1)) == pytest.approx([0.96, 0.8, 0.56], abs=0.01)
    assert np.ptp(clean(effects=[synthetic.infrared()]).frame(0), axis=2).max() == 0


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "libx265"), ("a.avi", "mpeg4"), ("a.webm", "libvpx")]
)
def test_a_video_holds_its_frames_and_is_the_same_every_time(tmp_path, name, codec):
    scene = Scene([across(RED, 0, 3)], size=(160, 120))
    first, second = (scene.write(tmp_path / run / name, 2, from_s=1, fps=5, codec=codec, keyframe_s=1) for run in "12")
    assert first.read_bytes() == second.read_bytes()
    times, keys, pictures = zip(*decode(first), strict=True)
    assert times == pytest.approx(np.arange(10) / 5)
    assert np.flatnonzero(keys).tolist() == [0, 5]
    errors = [cv2.absdiff(pictures[3], frame).mean() for frame in scene.frames(2, from_s=1, fps=5)]
    assert np.argmin(errors) == 3 and min(errors) < 5


def test_people_are_repeatable_distinct_and_wear_what_is_chosen():
    assert person(7) == person(7)
    assert len({person(seed).top for seed in range(100)}) == 100
    for view in ("front", "back", "left", "right"):
        blue, green, red = chest_colour(crop(RED, view=view), (0, 0, 64, 128))
        assert red > 2 * max(blue, green)


def test_a_crowd_is_laid_out_by_camera_and_clip(tmp_path):
    truth = write_crowd(tmp_path, [RED, GREEN], [synthetic.camera(0), synthetic.camera(1)], clips=2, crops=2, loose=0)
    pictures = sorted(tmp_path.glob("*/*/*.jpg"))
    assert len({path.read_bytes() for path in pictures}) == 16
    for path in pictures:
        _, green, red = chest_colour(cv2.imread(str(path)), (0, 0, 64, 128))
        assert truth[path.parent] == (green > red)


def test_the_samples_match_their_script_and_stay_small():
    with open(SAMPLES / "truth.csv", newline="") as table:
        assert list(csv.reader(table)) == make_samples.true_visits()
    assert sum(path.stat().st_size for path in SAMPLES.rglob("*")) < 4_000_000


def test_a_sample_video_shows_the_person_in_their_true_box():
    with open(SAMPLES / "truth.csv", newline="") as table:
        visit = next(row for row in csv.DictReader(table) if row["person"] == "red-jacket")
    middle_s = (float(visit["from_s"]) + float(visit["to_s"])) / 2
    with av.open(SAMPLES / visit["video"]) as video:
        picture = next(frame for frame in video.decode(video=0) if frame.time >= middle_s).to_ndarray(format="bgr24")
    _, green, red = chest_colour(picture, [int(visit[column]) for column in "xywh"])
    assert red > 2 * green
