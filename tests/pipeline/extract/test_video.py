import shutil
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
import synthetic
from synthetic import Car, Cat, Scene, Walk, across, person

from survidx.media.probe import probe
from survidx.pipeline.extract.video import extract
from survidx.records import MotionSettings, Part, Stretch
from survidx.trouble import MachineTroubleError
from survidx.vision.crops import MAX_CROPS, decode_crop

RED = person(1, top="red", bottom="navy")
GREEN = person(2, top="green", bottom="black")
WALK = across(RED, 2, 8)


def stretch_of(*paths, **options):
    parts, at_s = [], 0.0
    for path in paths:
        found = probe(str(path))
        parts.append(Part(str(path), found, 0.0, found.duration_s, at_s))
        at_s += found.duration_s
    return Stretch(tuple(parts), **options)


@pytest.fixture
def film(tmp_path):
    def run(scene, duration_s, motion=None, **how):
        return extract(
            stretch_of(scene.write(tmp_path / "cam.mp4", duration_s, **how), motion=motion or MotionSettings())
        )

    return run


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return Scene([WALK]).write(tmp_path_factory.mktemp("plain") / "cam.mp4", 14)


def overlap(a, b):
    sides = np.minimum(a[:2] + a[2:], b[:2] + b[2:]) - np.maximum(a[:2], b[:2])
    shared = sides.clip(0).prod()
    return shared / (a[2:].prod() + b[2:].prod() - shared)


def fit(track, scene, walk, shift_s=0.0):
    """The share of the walk, at four moments a second, for which the track has a box on the figure."""
    times_s = track.boxes[:, 0] + shift_s
    hits = []
    for time_s in np.arange(*scene.span(walk), 0.25):
        true = scene.box(walk, time_s)
        if true and true[2] > 0.15 * true[3]:
            box = np.array([np.interp(time_s, times_s, column) for column in track.boxes[:, 1:].T])
            hits.append(times_s[0] <= time_s <= times_s[-1] and overlap(box, np.array(true, float)) > 0.3)
    return np.mean(hits)


def assert_one_track_each(extraction, scene, share=0.85):
    assert len(extraction.tracks) == len(scene.walks)
    fits = np.array([[fit(track, scene, walk) for track in extraction.tracks] for walk in scene.walks])
    assert fits.max(axis=1).min() >= share
    assert len(set(fits.argmax(axis=1))) == len(scene.walks)


def assert_same(a, b):
    assert [(t.boxes.tolist(), t.crops_jpeg) for t in a.tracks] == [(t.boxes.tolist(), t.crops_jpeg) for t in b.tracks]
    assert replace(a, tracks=()).__dict__ == replace(b, tracks=()).__dict__


def test_a_walk_is_one_track_with_whole_pixel_boxes_and_crops_of_the_walker(plain):
    shares = []
    extraction = extract(stretch_of(plain), progress=shares.append)
    assert_one_track_each(extraction, Scene([WALK]))
    (track,) = extraction.tracks
    assert track.is_person and track.has_colour
    assert np.array_equal(track.boxes[:, 1:], track.boxes[:, 1:].round())
    assert 0 < np.diff(track.boxes[:, 0]).min() <= np.diff(track.boxes[:, 0]).max() <= 1
    assert 4 <= len(track.crops_jpeg) <= MAX_CROPS
    for crop in map(decode_crop, track.crops_jpeg):
        blue, green, red = crop[round(0.3 * len(crop)), crop.shape[1] // 4 : -crop.shape[1] // 4].T.astype(int)
        assert (red - np.maximum(blue, green)).max() > 50
    empty = Scene().frame(0)
    assert cv2.absdiff(decode_crop(extraction.backdrop_jpeg), empty).mean() < 4
    assert shares == sorted(shares) and shares[-1] > 0.95


def headlights(frame, time_s):
    rows, columns = np.ogrid[:240, :320]
    glow = np.exp(-(((columns - 70 * (time_s - 3)) / 45) ** 2) - ((rows - 180) / 30) ** 2).astype(np.float32)
    return cv2.convertScaleAbs(frame * (1 + 1.2 * glow[..., None]))


def porch_lamp(frame, time_s):
    if time_s >= 5:
        frame[60:, 100:260] = cv2.multiply(frame[60:, 100:260], (1.1, 1.3, 1.5, 1))
    return frame


NUISANCES = {
    "light goes off": [synthetic.light_switch(5, 0.4)],
    "light comes on": [synthetic.light_switch(5, 1.7)],
    "porch lamp": [porch_lamp],
    "headlights": [headlights],
    "clouds": [synthetic.clouds()],
    "infrared switch": [synthetic.infrared(3, 7)],
    "noise in the dark": [synthetic.light_switch(0, 0.4), synthetic.noise(9)],
    "clock": [synthetic.clock()],
    "insect": [synthetic.insect()],
    "rain": [synthetic.rain()],
    "leaves": [synthetic.leaves()],
    "shake": [synthetic.shake(1, 9)],
}


@pytest.mark.parametrize("nuisance", NUISANCES)
@pytest.mark.parametrize("walks", [[], [WALK]], ids=["nobody", "walker"])
def test_what_moves_but_is_nobody_makes_no_track_and_hides_none(film, nuisance, walks):
    scene = Scene(walks, effects=NUISANCES[nuisance])
    extraction = film(scene, 10, fps=5)
    assert len(extraction.tracks) == len(walks)
    assert all(fit(track, scene, WALK) > 0.75 for track in extraction.tracks)


VISITS = {
    "in view from the start": Scene([Walk(RED, [(0, 0.4, 0.8), (4, 1.1, 0.8)])]),
    "standing at the start": Scene([Walk(RED, [(0, 0.5, 0.8), (6, 0.5, 0.8), (9, 1.1, 0.8)])]),
    "standing at the start, and the exposure changes as they leave": Scene(
        [Walk(RED, [(0, 0.5, 0.8), (6, 0.5, 0.8), (8, 1.1, 0.8)])], effects=[synthetic.light_switch(6.1, 0.75)]
    ),
    "standing at the end": Scene([Walk(RED, [(1, -0.1, 0.8), (4, 0.5, 0.8), (9.8, 0.5, 0.8)])]),
    "behind a post": Scene([WALK], post=0.5),
    "running": Scene([across(RED, 3, 5)]),
    "close, at eye level": Scene([across(RED, 2, 6, y=1.3)], person_height=0.7, place="shop"),
    "deep shadow": Scene([WALK], shadow=0.5),
    "crossing": Scene([WALK, across(GREEN, 2, 8, y=0.75, leftward=True)]),
    "side by side": Scene([WALK, across(GREEN, 2.6, 8.6, y=0.78)]),
    "towards the lens": Scene([Walk(RED, [(0, 0.5, 0.6), (6, 0.56, 1.0), (9.9, 0.62, 1.4)])]),
    "away from the lens": Scene([Walk(RED, [(0, 0.5, 1.0), (9.9, 0.56, 0.6)])]),
    "one leaves as another enters": Scene([across(RED, 0, 5), across(GREEN, 4.3, 9.5, leftward=True)]),
}


@pytest.mark.parametrize("visit", VISITS)
def test_each_visit_is_one_whole_track(film, visit):
    extraction = film(VISITS[visit], 10)
    assert_one_track_each(extraction, VISITS[visit], share=0.8)
    assert all(track.is_person for track in extraction.tracks)


HARD_AT_A_LOW_RATE = {
    "seen on both sides of a post at once": Scene([across(person(3), 0, 8, y=0.78)], post=0.46, person_height=0.3),
    "the light comes up just after one who stood from the start sets off": Scene(
        [Walk(person(4), [(0, 0.5, 0.8), (6, 0.5, 0.8), (7, 1.1, 0.8)])], effects=[synthetic.light_switch(6.1, 1.3)]
    ),
}


@pytest.mark.parametrize("visit", HARD_AT_A_LOW_RATE)
def test_each_visit_is_one_whole_track_at_five_frames_a_second(film, visit):
    assert_one_track_each(film(HARD_AT_A_LOW_RATE[visit], 10, fps=5), HARD_AT_A_LOW_RATE[visit], share=0.8)


def test_standing_for_half_a_minute_neither_fades_nor_leaves_a_ghost(film):
    stay = Walk(RED, [(1, -0.1, 0.8), (4, 0.5, 0.8), (36, 0.5, 0.8), (39, 1.1, 0.8)])
    scene = Scene([stay, across(GREEN, 15, 21, y=0.85)])
    extraction = film(scene, 44, fps=5)
    assert_one_track_each(extraction, scene)
    assert extraction.tracks[0].boxes[-1, 0] < 39.5
    assert len(extraction.tracks[0].crops_jpeg) >= 5
    assert extraction.side_by_side == ((0, 1),)


def test_a_scene_that_is_never_empty_keeps_everybody_apart(film):
    lanes = [0.55, 0.9, 0.7, 0.8, 0.6, 0.95]
    walks = [across(person(n), 2.5 * n - 3, 2.5 * n + 5, y, leftward=n % 2) for n, y in enumerate(lanes)]
    scene = Scene(walks, size=(480, 270), person_height=0.26)
    extraction = film(scene, 18, fps=5)
    assert len(extraction.tracks) == len(walks)
    assert min(max(fit(track, scene, walk) for track in extraction.tracks) for walk in walks[2:]) > 0.85


def abreast(count, spacing, from_s=1, to_s=9):
    """People who cross the picture together, this share of its width apart."""
    places = [spacing * n - 0.25 for n in range(count)]
    return [Walk(person(n + 1), [(from_s, x, 0.8), (to_s, x + 1.4, 0.8)]) for n, x in enumerate(places)]


def share_inside(tracks, scene, walk):
    """The share of the walk for which the figure's middle is in some track's box."""
    hits = []
    for time_s in np.arange(*scene.span(walk), 0.25):
        x, y, w, h = scene.box(walk, time_s)
        present = [track.boxes for track in tracks if track.boxes[0, 0] <= time_s <= track.boxes[-1, 0]]
        found = [[np.interp(time_s, rows[:, 0], column) for column in rows[:, 1:].T] for rows in present]
        hits.append(any(a <= x + w / 2 <= a + c and b <= y + h / 2 <= b + d for a, b, c, d in found))
    return np.mean(hits)


def test_a_couple_who_touch_are_parted_by_their_heads(film):
    walks = [Walk(who, [(0, x, 0.9), (7.9, x + 0.4, 0.62)]) for who, x in ((RED, 0.2), (GREEN, 0.27))]
    scene = Scene(walks)
    extraction = film(scene, 8, fps=5)
    assert_one_track_each(extraction, scene, share=0.75)
    assert [track.label for track in extraction.tracks] == ["person", "person"]


def test_people_who_cannot_be_told_apart_are_one_group_that_is_linked_to_nobody(film):
    lone = across(GREEN, 1, 9, y=0.52, leftward=True)
    huddle = [replace(walk, waypoints=[(t, x, 0.97) for t, x, _ in walk.waypoints]) for walk in abreast(4, 0.027)]
    scene = Scene([lone, *huddle])
    extraction = film(scene, 10, fps=5)
    assert sorted(track.label for track in extraction.tracks) == ["group", "person"]
    assert min(share_inside(extraction.tracks, scene, walk) for walk in scene.walks) > 0.85
    assert extraction.side_by_side == ()


def test_everybody_is_found_in_a_busy_file_of_three_seconds(film):
    lanes = [(0.1, 0.55, 0.9), (0.9, 0.5, 0.75), (0.45, 0.85, 0.6), (0.4, 0.05, 0.65)]
    scene = Scene([Walk(person(n), [(0, a, y), (3, b, y)]) for n, (a, b, y) in enumerate(lanes)])
    tracks = film(scene, 3).tracks
    assert min(share_inside(tracks, scene, walk) for walk in scene.walks) > 0.8


@pytest.mark.parametrize("gap_px", [0, 12])
def test_a_reflection_in_the_floor_is_neither_a_second_person_nor_part_of_the_first(film, gap_px):
    walk = across(person(1, top="black", bottom="black"), 1, 7, y=0.65)
    empty, feet = Scene().frame(0).astype(np.int16), round(0.65 * 240)

    def gloss(frame, _):
        mirrored = 0.35 * (frame - empty)[feet::-1][gap_px : 240 - feet]
        frame[feet + gap_px :] = (frame[feet + gap_px :] + mirrored).clip(0, 255)
        return frame

    (track,) = film(Scene([walk], effects=[gloss], shadow=0), 8, fps=5).tracks
    assert np.median(track.boxes[:, 2] + track.boxes[:, 4]) == pytest.approx(feet, abs=8)


def test_a_car_from_above_is_not_a_person_although_it_is_upright(film):
    def car(frame, time_s):
        top = round(70 * (time_s - 3))
        cv2.rectangle(frame, (130, top), (185, top + 115), (40, 40, 200), cv2.FILLED)
        return cv2.rectangle(frame, (136, top + 70), (179, top + 90), (50, 40, 30), cv2.FILLED)

    assert [track.is_person for track in film(Scene(effects=[car]), 8, fps=5).tracks] == [False]


def test_people_one_after_the_other_are_not_side_by_side(film):
    extraction = film(Scene([across(RED, 0, 4), across(GREEN, 5, 9)]), 10, fps=5)
    assert (len(extraction.tracks), extraction.side_by_side) == (2, ())


@pytest.mark.parametrize(("size", "fps"), [((352, 288), 2), ((320, 180), 60), ((1920, 1080), 3), ((240, 320), 7)])
def test_any_size_and_rate_gives_the_same_walk(film, size, fps):
    scene = Scene([across(RED, 1, 7)], size=size)
    assert_one_track_each(film(scene, 8, fps=fps), scene, share=0.75)


@pytest.mark.parametrize("thing", [Car(), Cat()])
def test_cars_and_cats_are_tracked_but_are_not_people(film, thing):
    assert [track.is_person for track in film(Scene([across(thing, 1, 6)]), 8, fps=5).tracks] == [False]


def test_a_parked_car_becomes_scenery_so_that_a_passer_by_is_seen_in_front_of_it(film):
    walk = across(RED, 12, 18, y=0.85)
    scene = Scene([Walk(Car(), [(1, -0.6, 0.7), (4, 0.5, 0.7), (20, 0.5, 0.7)]), walk])
    car, walker = film(scene, 20, fps=5).tracks
    assert not car.is_person and car.boxes[-1, 0] < 12
    assert fit(walker, scene, walk) > 0.85


def test_infrared_footage_has_no_colour_but_grey_clothes_by_day_have(film):
    grey = across(person(3, top="black", bottom="black"), 1, 5)
    assert [t.has_colour for t in film(Scene([grey], effects=[synthetic.infrared()]), 6, fps=5).tracks] == [False]
    assert [t.has_colour for t in film(Scene([grey]), 6, fps=5).tracks] == [True]


def test_ignored_areas_and_small_things_make_no_track(plain):
    assert not extract(stretch_of(plain, motion=MotionSettings(ignore=((0, 0.4, 1, 0.6),)))).tracks
    assert not extract(stretch_of(plain, motion=MotionSettings(min_height=0.5))).tracks
    (track,) = extract(stretch_of(plain, motion=MotionSettings(ignore=((0, 0, 0.5, 1),)))).tracks
    assert track.boxes[:, 1].min() > 140


def test_sensitivity_finds_a_fainter_walker(tmp_path):
    empty = Scene().frame(0)
    faint = Scene([WALK], effects=[lambda frame, _: cv2.addWeighted(frame, 0.11, empty, 0.89, 0)])
    path = faint.write(tmp_path / "cam.mp4", 9, fps=5)
    assert not extract(stretch_of(path)).tracks
    assert len(extract(stretch_of(path, motion=MotionSettings(sensitivity=3))).tracks) == 1


def test_a_walk_across_short_files_of_different_sizes_is_one_track(tmp_path):
    sizes = [(320, 240), (320, 240), (640, 480), (640, 480)]
    paths = [Scene([WALK], size=s).write(tmp_path / f"{n}.mp4", 2.5, from_s=2.5 * n) for n, s in enumerate(sizes)]
    assert_one_track_each(extract(stretch_of(*paths)), Scene([WALK]))


def test_both_sides_of_a_boundary_see_the_same_boxes(plain):
    (whole,) = stretch_of(plain).parts
    (before,) = extract(Stretch((replace(whole, to_s=5.0),))).tracks
    (after,) = extract(Stretch((replace(whole, to_s=5.0, at_s=-5.0), replace(whole, from_s=5.0)))).tracks
    assert before.boxes[-1, 0] == pytest.approx(4.9)
    assert after.boxes[0, 0] + 5 == pytest.approx(before.boxes[0, 0], abs=0.3)
    assert fit(after, Scene([WALK]), WALK, shift_s=5) > 0.85


def test_a_track_that_ends_in_the_lead_in_belongs_to_the_stretch_before(plain):
    (whole,) = stretch_of(plain).parts
    extraction = extract(Stretch((replace(whole, to_s=9.0, at_s=-9.0), replace(whole, from_s=9.0))))
    assert not extraction.tracks
    assert extraction.skimmed_s <= 5


def test_a_gap_in_time_ends_a_track(plain):
    (whole,) = stretch_of(plain).parts
    extraction = extract(Stretch((replace(whole, to_s=5.0), replace(whole, from_s=5.0, at_s=15.0))))
    assert [track.boxes[0, 0] < 5 for track in extraction.tracks] == [True, False]
    assert extraction.tracks[0].boxes[-1, 0] < 5


def test_an_unreadable_part_is_a_loss_unless_it_is_lead_in(plain, tmp_path):
    (whole,) = stretch_of(plain).parts
    gone, junk = (replace(whole, path=str(tmp_path / name)) for name in ("gone.mp4", "junk.mp4"))
    (tmp_path / "junk.mp4").write_text("no video")
    extraction = extract(Stretch((whole, replace(junk, at_s=14.0))))
    assert len(extraction.tracks) == 1
    assert [(loss.path, loss.from_s, loss.to_s) for loss in extraction.losses] == [(junk.path, 0, whole.to_s)]
    extraction = extract(Stretch((replace(gone, at_s=-14.0), whole)))
    assert (len(extraction.tracks), extraction.losses) == (1, ())
    with pytest.raises(MachineTroubleError):  # its disk may be back by the next run
        extract(Stretch((gone,)))


def test_threads_change_nothing_even_in_damaged_footage(plain, tmp_path):
    assert_same(extract(stretch_of(plain), 1), extract(stretch_of(plain), 3))
    damaged = shutil.copy(plain, tmp_path)
    with av.open(damaged) as video:
        start, size = [(packet.pos, packet.size) for packet in video.demux(video=0)][45]
    with open(damaged, "r+b") as file:
        file.seek(start + size // 2)
        file.write(bytes(size // 2))
    alone = extract(stretch_of(damaged), 1)
    assert alone.losses
    assert_same(alone, extract(stretch_of(damaged), 3))


@pytest.mark.parametrize("from_s", [9.0, 9.5, 9.9, 10.4])
def test_skimming_sees_whatever_is_in_view_for_longer_than_the_keyframe_interval(tmp_path, from_s):
    dash = across(RED, from_s, from_s + 2.5)
    scene = Scene([dash])
    path = scene.write(tmp_path / "cam.mp4", 21, fps=5, keyframe_s=2)
    skimmed = extract(stretch_of(path))
    assert_one_track_each(skimmed, scene, share=0.75)
    assert 12 <= skimmed.skimmed_s <= 18


def test_skimming_sees_somebody_who_arrives_after_the_last_keyframe(film):
    (track,) = film(Scene([across(RED, 8.1, 12)]), 10, keyframe_s=2).tracks
    assert track.boxes[-1, 0] == pytest.approx(9.9)


def test_a_dash_between_keyframes_is_found_if_thorough_or_if_keyframes_are_sparse(tmp_path):
    scene = Scene([across(RED, 4.1, 5.9)])
    path = scene.write(tmp_path / "cam.mp4", 10, keyframe_s=2)
    assert not extract(stretch_of(path)).tracks
    sparse = [scene.write(tmp_path / f"{interval_s}.mp4", 10, keyframe_s=interval_s) for interval_s in (3, 100)]
    for stretch in stretch_of(path, thorough=True), *map(stretch_of, sparse):
        extraction = extract(stretch)
        assert (len(extraction.tracks), extraction.skimmed_s) == (1, 0)


def test_a_single_frame_gives_a_backdrop_and_no_track(film):
    extraction = film(Scene(), 0.1)
    assert not extraction.tracks
    assert decode_crop(extraction.backdrop_jpeg).shape == (240, 320, 3)
