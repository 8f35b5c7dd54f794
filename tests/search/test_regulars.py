from dataclasses import replace

import numpy as np
import pytest
from ablation import Shot, training_set_of
from synthetic import camera, crop, person

from survidx.model.fit import fit
from survidx.model.space import pack, unit
from survidx.model.thinning import thin
from survidx.search.ranking import Ranker
from survidx.search.regulars import circle_near

REGULAR = person(0, top="red", bottom="blue")
CALLERS = [person(n, top=top) for n, top in enumerate(["green", "white", "yellow", "grey", "teal", "purple"], 1)]


def visit(who, seed):
    number = seed % 2
    return Shot([crop(who, seed, camera=camera(number), place=("street", "shop")[number], loose=0.3)], who.seed, number)


@pytest.fixture(scope="module")
def visits():
    return [visit(REGULAR, seed) for seed in range(160)]


@pytest.fixture(scope="module")
def callers():
    return [visit(who, who.seed) for who in CALLERS]


@pytest.fixture(scope="module")
def model(visits, callers):
    return fit(training_set_of(visits + callers))


def assert_only_the_regular_is_likely(model, count):
    ranker = Ranker(model)
    for asked in {"rows": [0]}, {"rows": [1, 2]}, {"images": visit(REGULAR, 999).crops}:
        ranking = ranker.rank(**asked, top=len(model))
        assert ranking.likely[ranking.rows < count].mean() > 0.8
        assert not ranking.likely[ranking.rows >= count].any()
    for who in CALLERS:
        ranking = ranker.rank(images=visit(who, 999).crops, top=len(model))
        assert not ranking.likely[ranking.rows < count].any()


def test_a_regular_who_fills_the_index_is_likely_and_callers_are_not(model, visits):
    assert_only_the_regular_is_likely(model, len(visits))


def test_so_is_one_who_is_alone_in_it(visits):
    longer = [shot._replace(crops=[one.crops[0] for one in visits[n::40]]) for n, shot in enumerate(visits[:40])]
    assert_only_the_regular_is_likely(fit(training_set_of(longer)), 40)


def test_a_filter_changes_no_score_of_a_regular(model):
    whole = Ranker(model).rank(rows=[0], top=len(model))
    one = Ranker(model).rank(rows=[0], allowed=np.arange(len(model)) == whole.rows[120], top=1)
    assert one.likely[0]
    assert one.scores[0] == whole.scores[120]


def test_a_look_that_is_often_seen_beside_itself_is_no_regular(visits, callers):
    pairs = [(row, row + 2) for row in range(0, 40, 4)] + [(row, row + 2) for row in range(1, 40, 4)]
    model = fit(training_set_of(visits[:60] + callers, cannot_links=pairs))
    assert Ranker(model).rank(rows=[50], top=99).likely.mean() < 0.1


@pytest.mark.parametrize("beside_callers", [False, True])
def test_thinning_leaves_few_of_a_regulars_clips_and_all_others(beside_callers):
    random = np.random.default_rng(0)
    strangers, others = random.normal(size=(64, 50)), random.normal(size=(40, 50))
    points = np.vstack([others, others[0] + random.normal(0, 0.3, (1200, 50))])[1:]
    apart = np.array([(row % 39, row) for row in range(39, 1239)])[: 1200 * beside_callers]
    teaches, is_varied, _ = thin(points, np.zeros(1239, int), random.permutation(1239), apart, strangers)
    assert is_varied[:39].all()
    assert 0 < is_varied[39:].sum() < 8 < teaches[39:].sum() < 40


def test_in_a_large_index_a_regular_is_a_circle_and_the_nearest_strangers_are_none(model):
    random = np.random.default_rng(0)
    vectors = unit(random.normal(size=(40_000, 24)))
    vectors[:1500] = unit(vectors[0] + 0.6 * vectors[:1500])
    space, places = replace(model.first, packed=pack(vectors)), np.arange(len(vectors))
    model = replace(model, first=space, rca=space, row_at=places, apart_bounds=np.zeros(len(places) + 1, int))

    def chance(query):
        circle = circle_near(model, query, query, False, places, vectors @ query)
        return circle.chance() if circle else 0

    assert chance(vectors[1]) > 0.5
    assert max(map(chance, vectors[-10:])) < 0.2


def test_a_crowd_that_a_dim_camera_makes_alike_is_not_thinned():
    random = np.random.default_rng(0)
    strangers, rows = random.normal(size=(100, 200)), np.arange(2000)
    crowd, beside = 0.48 * random.normal(size=(2000, 200)), rows.reshape(-1, 2)
    assert thin(crowd, rows * 0, rows, beside, strangers).is_varied.all()
    assert not thin(crowd, rows * 0, rows, beside[:0], strangers).is_varied.all()
