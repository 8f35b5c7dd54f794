from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from ablation import NO_LINKS, Shot, rendered_crowd, score, training_set_of
from synthetic import crop, person

from survidx.model import pseudo_links
from survidx.model.fit import fit
from survidx.model.record import Model
from survidx.model.space import UNKNOWN_CAMERA, unit
from survidx.model.training_set import training_rows
from survidx.records import Method
from survidx.search.description import read_description
from survidx.search.ranking import Ranker
from survidx.search.wearing import rank_wearing


@pytest.fixture(scope="module")
def few():
    return rendered_crowd(6, 2, views=(2, 3), loose=0.3)


@pytest.mark.parametrize("count", [0, 1, 2])
@pytest.mark.parametrize(("histogram", "trains"), [("stripes", True), ("paper", False)])
def test_the_smallest_indexes_answer_every_query(count, histogram, trains):
    clips = [Shot([crop(person(number))], number, number) for number in range(count)]
    model = fit(training_set_of(clips, histogram=histogram, trains=np.full(count, trains)))
    assert all(np.isfinite(array).all() for array in model.to_arrays().values())
    for method in get_args(Method):
        assert Ranker(model).rank(images=[crop(person(0))], method=method, top=5).rows.tolist() == [0, 1][:count]
        if count:
            assert Ranker(model).rank(rows=[0], method=method, top=5).rows.tolist() == [0, 1][1:count]
    assert len(rank_wearing(model, read_description("red top").wanted, None, 5).rows) == count


def test_copies_of_one_black_picture_are_indexed():
    model = fit(training_set_of([Shot([np.zeros((4, 2, 3), np.uint8)], 0, number % 2) for number in range(70)]))
    ranking = Ranker(model).rank(rows=[0], top=100)
    assert sorted(ranking.rows) == list(range(1, 70))
    assert np.isfinite(ranking.scores).all()


def test_the_model_does_not_depend_on_the_order_or_size_of_batches(few):
    evidence = training_set_of(few[0])
    ((rows, descriptors),) = evidence.clip_descriptors()
    batches = np.array_split(np.random.default_rng(0).permutation(rows), 7)
    shuffled = replace(
        evidence,
        clip_descriptors=lambda: ((batch, descriptors[batch]) for batch in batches),
        crops=lambda chosen: evidence.crops(chosen[::-1]),
        chunklets=lambda chosen: evidence.chunklets(chosen[::-1]),
    )
    np.testing.assert_equal(fit(shuffled).to_arrays(), fit(evidence).to_arrays())


def test_projecting_a_fitted_clip_gives_what_the_model_holds(few):
    training_set = training_set_of(few[0])
    ((rows, descriptors),) = training_set.clip_descriptors()
    model = Model.from_arrays(fit(training_set).to_arrays(), training_set.describer.id)
    projected = model.project(descriptors, training_set.camera)
    for packed, space in (projected.rca, model.rca), (projected.whitened, model.whitened):
        np.testing.assert_allclose(packed, space.packed[model.place_of[rows]], atol=1)
    np.testing.assert_array_equal(projected.shades[:, 3], model.shade_shares(3))


@pytest.mark.parametrize("is_camera_known", [True, False])
def test_new_clips_are_projected_next_to_their_own_person(few, is_camera_known):
    clips, new = few
    model = fit(training_set_of(clips))
    descriptors = np.vstack([model.describer.describe(shot.crops, model.casts[shot.camera]) for shot in new])
    camera = np.array([shot.camera if is_camera_known else UNKNOWN_CAMERA for shot in new])
    cosines = unit(model.project(descriptors, camera).rca) @ Ranker(model).vectors(range(len(clips))).T
    assert [clips[row].person for row in cosines.argmax(axis=1)] == [shot.person for shot in new]


def test_clips_that_do_not_train_leave_the_metric_alone(few):
    noise = [Shot([np.random.default_rng(n).integers(0, 256, (30, 60, 3), np.uint8)], -1, 0) for n in range(5)]
    mixed = fit(training_set_of(few[0] + noise, trains=[True] * len(few[0]) + [False] * 5))
    np.testing.assert_array_equal(mixed.rca.projection, fit(training_set_of(few[0])).rca.projection)


def test_taught_links_reach_the_metric_and_the_dendrogram(few):
    clips = few[0]
    assert clips[0].person == clips[1].person != clips[-1].person
    last = len(clips) - 1
    plain, taught = (
        fit(training_set_of(clips)),
        fit(training_set_of(clips, must_links=[(0, last)], cannot_links=[(0, 1)])),
    )
    dendrogram = taught.dendrogram
    assert dendrogram.meeting_levels(0, [last, 1]).tolist() == [dendrogram.top_level, 0]
    assert np.dot(*Ranker(taught).vectors([0, last])) > np.dot(*Ranker(plain).vectors([0, last]))


def test_guesses_pair_each_person_across_cameras_unless_vetoed():
    random = np.random.default_rng(0)
    vectors = unit(np.tile(random.normal(size=(50, 64)), (2, 1)) + random.normal(0, 0.3, (100, 64)))
    camera = np.arange(100) // 50
    links, weights = pseudo_links.guess_links(vectors, camera, np.array([(50, 0)]))
    assert links[weights > 0.1].tolist() == [[n, n + 50] for n in range(1, 50)]
    assert not len(pseudo_links.guess_links(vectors, camera * 0, NO_LINKS)[0])


def test_guessed_links_teach_what_differs_between_cameras():
    random = np.random.default_rng(0)
    points = np.tile(random.normal(size=(300, 30)), (2, 1)) + random.normal(0, [3] * 4 + [0.3] * 26, (600, 30))

    def rank_1(rows):
        vectors = unit(rows)
        return np.mean((vectors[:300] @ vectors[300:].T).argmax(axis=1) == np.arange(300))

    projection = pseudo_links.sharpen(points.astype(np.float32), np.arange(600) // 300, NO_LINKS, NO_LINKS)
    assert rank_1(points) < 0.5
    assert rank_1(points @ projection) > 0.95


def test_a_large_index_trains_on_the_same_times_of_every_camera(few):
    camera = np.arange(8000) % 2
    evidence = replace(
        training_set_of(few[0][:1]), camera=camera, trains=camera >= 0, must_links=np.array([(777, 7777)])
    )
    rows = training_rows(evidence, 802)
    assert len(rows) == 802
    assert {777, 7777} <= set(rows)
    assert np.isin(rows ^ 1, rows).mean() > 0.95


def test_the_default_keeps_up_with_its_best_part_in_a_crowd_of_loose_single_pictures():
    clips, queries = rendered_crowd(60, 3, views=(2, 5))
    model = fit(training_set_of(clips))
    blend, walk, rca, whitened = (score(model, clips, queries, method) for method in get_args(Method))
    assert blend.rank_1 > 0.85
    assert blend.mean_precision >= max(walk.mean_precision, rca.mean_precision, 0.82) - 0.02  # the noise of 60 photos
    assert rca.mean_precision > whitened.mean_precision + 0.1
