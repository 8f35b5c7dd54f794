from dataclasses import replace
from typing import get_args

import cv2
import numpy as np
import pytest
from ablation import Shot, training_set_of
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import Camera, camera, crop, person

from survidx.learning.cells import build_cells
from survidx.model.calibration import calibrate
from survidx.model.fit import fit
from survidx.model.space import unit
from survidx.records import Method
from survidx.search import candidates
from survidx.search import ranking as ranking_module
from survidx.search.photos import read_photos
from survidx.search.ranking import Ranker
from survidx.vision.appearance.describer import pretrained_features

TOPS = ["red", "green", "blue", "white", "black", "yellow", "grey", "orange"]
PEOPLE = [person(number, top=top) for number, top in enumerate(TOPS)]
PLACES = ["street", "shop", "yard"]
COUNT = len(PEOPLE) * len(PLACES)  # row 3p + c is person p under camera c


def picture(who, seed, number):
    return crop(who, seed, camera=camera(number), place=PLACES[number], loose=0.2)


@pytest.fixture(scope="module")
def clips():
    return [
        Shot([picture(who, 10 * number + view, number) for view in range(4)], index, number)
        for index, who in enumerate(PEOPLE)
        for number in range(len(PLACES))
    ]


@pytest.fixture(scope="module")
def model(clips):
    return fit(training_set_of(clips))


@pytest.mark.parametrize("method", ["blend", "walk", "rca"])
def test_a_new_photo_finds_its_person_under_every_camera(model, method):
    for index, who in enumerate(PEOPLE):
        ranking = Ranker(model).rank(images=[picture(who, 99, index % 3)], method=method, top=3)
        assert (ranking.rows // 3 == index).all()


def test_likely_matches_are_the_right_person(model):
    rankings = [Ranker(model).rank(rows=[row], top=COUNT) for row in range(COUNT)]
    is_right = np.concatenate([ranking.rows[ranking.likely] // 3 == row // 3 for row, ranking in enumerate(rankings)])
    assert is_right.mean() >= 0.9
    assert np.mean([ranking.likely[0] for ranking in rankings]) > 0.8


def test_a_stranger_has_no_likely_match(model):
    for top in "purple", "teal", "pink":
        assert not Ranker(model).rank(images=[picture(person(50, top=top), 0, 0)], top=COUNT).likely.any()


def test_an_index_of_one_person_knows_them_from_a_stranger(clips):
    ranker = Ranker(fit(training_set_of(clips[:1])))
    assert ranker.rank(images=[picture(PEOPLE[0], 99, 0)], top=1).likely[0]
    assert not ranker.rank(images=[picture(PEOPLE[2], 99, 0)], top=1).likely[0]


def test_a_photos_camera_is_inferred(model):
    inferred = [read_photos(model, [picture(who, 99, n % 3)], None).camera == n % 3 for n, who in enumerate(PEOPLE)]
    assert np.mean(inferred) >= 0.75
    assert read_photos(model, [picture(PEOPLE[0], 99, 0)], 2).camera == 2


def test_a_large_loose_photo_from_a_phone_is_matched(model):
    for index, who in enumerate(PEOPLE[:4]):
        tight = crop(who, 7, camera=Camera(1.1, (0.9, 1, 1.1)), height_px=400)
        loose = cv2.copyMakeBorder(tight, 80, 80, 50, 50, cv2.BORDER_REPLICATE)
        assert Ranker(model).rank(images=[loose], top=1).rows[0] // 3 == index


def test_rca_is_the_cosine_to_the_sum_of_the_query_clips(model):
    vectors = Ranker(model).vectors(range(COUNT))
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    by_cosine = [row for row in np.argsort(-vectors @ (vectors[4] + vectors[5])) if row not in (4, 5)]
    assert Ranker(model).rank(rows=[4, 5], method="rca", top=COUNT).rows.tolist() == by_cosine


def test_walk_is_the_dendrograms_own(model):
    vectors = Ranker(model).vectors(range(COUNT))
    walked = model.dendrogram.walk(7, lambda rows: -vectors[rows] @ vectors[7])
    assert Ranker(model).rank(rows=[7], method="walk", top=COUNT).rows.tolist() == walked.tolist()


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.permutations(range(COUNT)),
    st.tuples(st.integers(1, 3), st.integers(0, 2), st.integers(0, 2)),
    st.lists(st.booleans(), min_size=COUNT, max_size=COUNT),
    st.sampled_from(get_args(Method)),
    st.integers(1, 30),
)
def test_filters_and_lessons_always_hold(model, order, counts, allowed, method, top):
    rows, same, different, _ = (part.tolist() for part in np.split(order, np.cumsum(counts)))
    asked = {"rows": rows, "same": same, "different": different, "allowed": np.array(allowed), "method": method}
    ranking = Ranker(model).rank(**asked, top=COUNT)
    assert sorted(ranking.rows) == [row for row in range(COUNT) if allowed[row] and row not in rows]
    verdicts = np.isin(ranking.rows, same).astype(int) - np.isin(ranking.rows, different)
    assert (np.diff(verdicts) <= 0).all()
    assert ranking.likely[verdicts == 1].all()
    assert not ranking.likely[verdicts == -1].any()
    assert method != "blend" or (np.diff(ranking.scores, prepend=1, append=0) <= 0).all()
    whole = Ranker(model).rank(rows=rows, same=same, different=different, top=COUNT)
    score_of = dict(zip(whole.rows, whole.scores, strict=True))
    assert ranking.scores.tolist() == [score_of[row] for row in ranking.rows]
    assert Ranker(model).rank(**asked, top=top).rows.tolist() == ranking.rows[:top].tolist()


def test_a_taught_clip_informs_the_query(model):
    assert set(Ranker(model).rank(rows=[0], same=[9], top=5).rows) == {1, 2, 9, 10, 11}


def test_a_twin_seen_side_by_side_is_never_likely(clips):
    ranker = Ranker(fit(training_set_of([*clips, clips[0], clips[3]], cannot_links=[(0, COUNT)])))
    assert ranker.rank(rows=[3], top=1).likely[0]
    for row, twin in (0, COUNT), (COUNT, 0):
        ranking = ranker.rank(rows=[row], top=COUNT + 2)
        assert not ranking.likely[ranking.rows == twin].item()


def test_a_thing_is_never_likely_for_a_photo_or_a_person(model):
    photo = {"images": [picture(PEOPLE[0], 99, 0)]}
    for asked in photo, {"rows": [0]}:
        plain = Ranker(model).rank(**asked, top=COUNT)
        doubted = Ranker(model, is_person=np.arange(COUNT) != 1).rank(**asked, top=COUNT)
        assert set(plain.rows[plain.likely]) - set(doubted.rows[doubted.likely]) == {1}


def test_a_regular_with_more_clips_than_are_weighed_is_likely_in_them(clips, monkeypatch):
    monkeypatch.setattr(ranking_module, "NEIGHBOURS", 16)
    visits = [Shot([picture(PEOPLE[0], 100 + 4 * n + v, n % 3) for v in range(4)], 0, n % 3) for n in range(20)]
    ranking = Ranker(fit(training_set_of(clips + visits))).rank(rows=[0], top=99)
    is_right = (ranking.rows < 3) | (ranking.rows >= COUNT)
    assert ranking.likely[is_right].mean() > 0.7
    assert not ranking.likely[~is_right].any()


def test_clips_without_colour_are_not_all_likely_for_that(clips):
    def infrared(image):
        return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) // 3 + 150, cv2.COLOR_GRAY2BGR)

    night = [Shot([infrared(picture(person(100 + n), n, 0))], 100 + n, 0) for n in range(12)]
    ranker = Ranker(fit(training_set_of(clips + night, trains=np.arange(COUNT + 12) < COUNT)))
    assert np.mean([ranker.rank(rows=[COUNT + n], top=11).likely for n in range(12)]) < 0.1


def test_a_large_index_is_scanned_in_part_but_filters_are_followed_to_the_end(model, monkeypatch):
    monkeypatch.setattr(candidates, "SCANNED_CLIPS", 1000)
    random = np.random.default_rng(0)
    vectors = unit(random.normal(size=(50, 16)).repeat(100, axis=0) + random.normal(0, 0.3, (5000, 16)))
    cells = build_cells(vectors)
    model = replace(model, cell_bounds=cells.bounds, cell_centroids=cells.centroids, row_at=cells.members)

    def scanned(wanted, top):
        return cells.members[np.concatenate(candidates.candidate_places(model, vectors[0], wanted, top))]

    near = scanned(np.ones(5000, bool), 10)
    assert len(near) < 2000
    assert np.isin(np.argsort(-vectors @ vectors[0])[:50], near).all()
    assert np.isin(np.arange(0, 5000, 100), scanned(np.arange(5000) % 100 == 0, 10)).all()
    assert sorted(scanned(np.ones(5000, bool), 9999)) == list(range(5000))

    recent = np.arange(5000, 7000)
    model = replace(
        model,
        cell_bounds=np.append(cells.bounds, 7000),
        cell_centroids=np.vstack([cells.centroids, np.full(16, np.nan)]),
    )
    places = candidates.nearest_places(model, vectors[0], 1000)
    assert places[:2000].tolist() == recent.tolist()
    assert cells.members[places[2000:]].tolist() == near.tolist()


def test_cosines_equal_those_of_the_unit_vectors(model):
    random = np.random.default_rng(0)
    packed = random.integers(-127, 128, (3000, 16), np.int8) * (np.arange(3000) % 7 > 0)[:, None]
    space, places = replace(model.rca, packed=packed), random.permutation(3000)
    for queries in unit(random.normal(size=16)), unit(random.normal(size=(3, 16))):
        np.testing.assert_allclose(space.cosines(places, queries), unit(packed[places]) @ queries.T, atol=1e-6)


def test_a_network_sees_only_a_few_cuts_of_a_photo_and_each_once(model):
    seen = []

    def embed(crops):
        seen.extend(crop.tobytes() for crop in crops)
        return np.zeros((len(crops), 1), np.float32)

    describer = model.describer.beside(pretrained_features("blank", 1, embed))
    rca = replace(model.rca, projection=np.pad(model.rca.projection, ((0, 1), (0, 0))))
    loose = cv2.copyMakeBorder(picture(PEOPLE[0], 99, 0), 30, 30, 12, 12, cv2.BORDER_REPLICATE)
    reading = read_photos(replace(model, rca=rca, find_describer=lambda _: describer), [loose], None)
    assert len(seen) == len(set(seen)) == 3
    assert reading.is_guessed
    np.testing.assert_array_equal(reading.appearance[:-1], read_photos(model, [loose], None).appearance)


def test_the_calibration_measures_pairing_across_cameras_and_the_likeness_of_untrained_clips():
    random = np.random.default_rng(0)
    vectors = unit(np.tile(random.normal(size=(300, 200)), (2, 1)) + random.normal(0, 0.5, (600, 200)))
    grey = unit(1 + random.normal(size=(100, 200)))
    calibration = calibrate(vectors, unit(vectors + 1), np.arange(600) // 300, grey)
    assert calibration.pairing == pytest.approx(1 / (1 + 0.5**2), abs=0.01)
    assert calibration.first_lead < 0 < calibration.lead  # every twin stands out, but not where all are alike
    assert calibration.untrained == pytest.approx(0.5, abs=0.06)
    assert (
        calibrate(vectors, vectors, np.arange(600) % 2, grey[:0]).pairing < 0.25
    )  # each one's twin is under its own camera
