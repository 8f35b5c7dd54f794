import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import SAMPLES, run, run_json, sample_people
from synthetic import Scene, Walk, across, camera, person, write_crowd

import survidx
from survidx.jobs.common.reading import open_index
from survidx.jobs.evaluate import score
from survidx.jobs.evaluate.labelling import label
from survidx.jobs.evaluate.truth import read_truth


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """An index of crops, and each clip's person. Some labels are swapped, so that no method is perfect."""
    folder = tmp_path_factory.mktemp("evaluate")
    people = write_crowd(folder / "crops", [person(n) for n in range(5)], [camera(0), camera(1)], clips=2, crops=2)
    survidx.ingest(folder / "crops", crops=True, index=folder / "index", workers=1)
    clips = sorted(survidx.clips(index=folder / "index"), key=lambda clip: clip.video)
    return folder / "index", {clip: (people[Path(clip.video)] + (n % 4 == 0)) % 5 for n, clip in enumerate(clips)}


def write(folder, header, rows):
    (folder / "truth.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return folder / "truth.csv"


def by_id(folder, people):
    return write(folder, "person,clip", [(who, clip.id) for clip, who in people.items()])


def brute_force(index, people, method, across_cameras, complete):
    person_of, results = {clip.id: who for clip, who in people.items()}, []
    for clip, who in people.items():
        matches = survidx.query(clips=[clip.id], method=method, top=99, index=index).matches
        matches = [m for m in matches if complete or m.id in person_of]
        right = [person_of.get(m.id) == who for m in matches if not across_cameras or m.camera != clip.camera]
        if any(right):
            precision = [sum(right[: n + 1]) / (n + 1) for n in range(len(right))]
            average = sum(p for p, is_right in zip(precision, right, strict=True) if is_right) / sum(right)
            results.append([any(right[:1]), any(right[:5]), any(right[:10]), average, *precision[:4]])
    return np.mean(results, axis=0)


@pytest.mark.parametrize(("across_cameras", "complete"), [(False, False), (True, True)])
def test_scores_equal_those_of_real_queries(crowd, tmp_path, across_cameras, complete):
    index, people = crowd[0], dict(list(crowd[1].items())[:16])
    found = survidx.evaluate(by_id(tmp_path, people), across_cameras=across_cameras, complete=complete, index=index)
    assert [scores.method for scores in found.scores] == ["blend", "walk", "rca", "whitened"]
    for s in found.scores:
        expected = brute_force(index, people, s.method, across_cameras, complete)
        assert [s.rank_1, s.rank_5, s.rank_10, s.mean_average_precision, *s.purity[:4]] == pytest.approx(
            expected, abs=1e-4
        )
        assert s.mean_average_precision < 1 and np.all(np.array(s.purity) <= found.best_purity)
    assert "4 clips of the index not in the truth" in found.notes[0]


@pytest.mark.parametrize("by_photo", [False, True])
def test_reliability_equals_that_of_real_queries(crowd, tmp_path, by_photo):
    index, people = crowd[0], crowd[1] | {next(iter(crowd[1])): 9}  # one who came once
    person_of, judged = {clip.id: who for clip, who in people.items()}, []
    for clip, who in people.items():
        asked = {"images": survidx.crops(clip.id, index=index)[0]} if by_photo else {"clips": [clip.id]}
        matches = survidx.query(**asked, top=99, index=index).matches
        judged += [(m.score, m.likely, person_of[m.id] == who) for m in matches if m.id != clip.id]
    scores, is_likely, is_right = map(np.array, zip(*judged, strict=True))

    evaluation = survidx.evaluate(by_id(tmp_path, people), index=index)
    found = evaluation.photo_reliability if by_photo else evaluation.reliability
    assert found.likely == is_likely.sum() and sum(part.matches for part in found.bins) == len(scores)
    expected = is_right[is_likely].mean(), is_likely[is_right].mean()
    assert (found.likely_precision, found.likely_recall) == pytest.approx(expected, abs=1e-4)
    for part in found.bins:
        within = (scores.clip(max=0.99) >= part.from_score) & (scores.clip(max=0.99) < part.to_score)
        expected = within.sum(), scores[within].mean(), is_right[within].mean()
        assert (part.matches, part.mean_score, part.share_right) == pytest.approx(expected, abs=2e-4)


def test_a_right_clip_that_is_never_ranked_lowers_the_precision():
    scores = score("rca", [np.array([False, True, False, True])], [3])
    assert scores.mean_average_precision == pytest.approx((1 / 2 + 2 / 4 + 0) / 3, abs=1e-4)
    assert (scores.rank_1, scores.rank_5, scores.purity) == (0, 1, (0, 0.5, 0.3333, 0.5))


@pytest.mark.parametrize(
    "spelled",
    [str, lambda path: "/".join(path.parts[-2:]), lambda path: "D:\\Mine\\" + "\\".join(path.parts[-2:]).upper()],
)
def test_folders_of_crops_mean_the_same_as_ids(crowd, tmp_path, spelled):
    index, people = crowd
    expected = survidx.evaluate(by_id(tmp_path, people), queries=3, index=index)
    truth = write(
        tmp_path, "person,video", [(who, spelled(Path(clip.video))) for clip, who in reversed(people.items())]
    )
    assert survidx.evaluate(truth, queries=3, index=index) == expected
    assert expected.queries == 3 and "a fixed sample of 3 of 20" in expected.notes[0]


def test_rows_that_cannot_be_used_are_named(crowd, tmp_path):
    index, people = crowd
    one, two, three, *_ = people
    twins = next(start for start in (clip.id[0] for clip in people) if sum(c.id[0] == start for c in people) > 1)
    rows = [
        ("a", one.id),
        ("A", two.id.upper()[:8]),
        ("a", three.id),
        ("b", three.id),
        ("c", "zzzz"),
        ("", one.id),
        ("c", twins),
    ]
    found = survidx.evaluate(write(tmp_path, "person,clip", rows), index=index)
    assert (found.matched, found.clips, found.people) == (2, 2, 1)
    assert [row.line for row in found.unmatched] == [6, 7] and [row.line for row in found.ambiguous] == [4, 5, 8]
    with pytest.raises(survidx.SurvidxError, match="in line 2, no indexed file has the path"):
        survidx.evaluate(write(tmp_path, "person,video", [("a", f"elsewhere/{Path(one.video).name}")]), index=index)
    with pytest.raises(survidx.SurvidxError, match="no query has a right answer"):
        survidx.evaluate(write(tmp_path, "person,clip", [("a", one.id), ("b", two.id)]), index=index)


def test_a_mistyped_name_is_pointed_out(crowd, tmp_path):
    truth = by_id(tmp_path, dict(zip(crowd[1], ["anna", "anna", "ana"], strict=False)))
    assert "found only once, so they have no right answer: ana" in survidx.evaluate(truth, index=crowd[0]).notes


def test_what_was_taught_is_not_scored_unasked(crowd, tmp_path):
    index, people = shutil.copytree(crowd[0], tmp_path / "index"), crowd[1]
    taught = {clip: who for clip, who in people.items() if who == 0}
    survidx.teach([[clip.id for clip in taught]], index=index)
    found = survidx.evaluate(by_id(tmp_path, people), index=index)
    assert found.clips == len(people) - len(taught) and "left out" in found.notes[0]
    untaught = by_id(tmp_path, {clip: who for clip, who in people.items() if who})
    assert survidx.evaluate(untaught, complete=True, index=index).scores == found.scores
    with pytest.raises(survidx.SurvidxError, match="--include-taught"):
        survidx.evaluate(by_id(tmp_path, taught), index=index)
    assert "flatter" in survidx.evaluate(by_id(tmp_path, taught), include_taught=True, index=index).notes[0]


def test_visits_find_their_clips_in_the_samples(samples):
    opened, found = open_index(samples), {}
    for row, statement in label(opened, read_truth(SAMPLES / "truth.csv"), str(SAMPLES)).statement_of.items():
        found.setdefault(statement.person, set()).add(opened.clips_at([row])[0].id)
    expected = sample_people(samples)
    assert found.keys() == expected.keys() and all(found[who] >= set(expected[who]) for who in expected)


def test_boxes_tell_apart_people_who_are_in_view_together(tmp_path, index):
    near = across(person(1, top="red"), 2, 8, y=0.97)
    far = Walk(person(2, top="green"), [(2, 0.0, 0.5), (8, 0.6, 0.5)])
    back_again = across(near.who, 11, 14)
    scene, names = Scene([near, far, back_again]), ["2026-01-05-10-00-00.mp4", "2026-01-05-10-00-04.mp4"]
    (tmp_path / "porch").mkdir()
    scene.write(tmp_path / "porch" / names[0], 4)
    scene.write(tmp_path / "porch" / names[1], 12, from_s=4)
    survidx.ingest(tmp_path / "porch", index=index, workers=1)
    opened = open_index(index)

    def labelled(header, rows):
        return label(opened, read_truth(write(tmp_path, header, rows)), "")

    by_time = labelled(
        "person,video,from_s,to_s", [("red", names[0], 2, 8), ("red", names[1], 7, 10), ("x", names[1], 11.5, 12)]
    )
    assert list(by_time.statement_of) == [2] and by_time.unmatched[0].line == 4
    assert by_time.ambiguous[0].cause.endswith("add x,y,w,h")
    rows = [(who, names[1], 0, 4, *scene.box(walk, 6)) for who, walk in (("red", near), ("green", far))]
    by_box = labelled("person,video,from_s,to_s,x,y,w,h", rows).statement_of
    assert [s.person for _, s in sorted(by_box.items(), key=lambda item: opened.boxes(item[0])[:, 4].mean())] == [
        "green",
        "red",
    ]


def test_the_command_prints_and_plots(crowd, tmp_path):
    pytest.importorskip("matplotlib")
    truth = by_id(tmp_path, crowd[1])
    done = run("evaluate", truth, "--index", crowd[0], "--plot", tmp_path / "purity.png")
    blend = run_json("evaluate", truth, "--index", crowd[0])["scores"][0]
    line = next(line for line in done.stdout.splitlines() if line.startswith("blend")).split()
    assert "20 matched" in done.stdout and line[4] == f"{blend['mean_average_precision']:.3f}"
    assert (tmp_path / "purity.png").read_bytes().startswith(b"\x89PNG")


def test_a_plot_without_matplotlib_is_refused_before_the_work(tmp_path):
    code = "import sys; sys.modules['matplotlib'] = None; from survidx.cli import main; main()"
    words = [sys.executable, "-c", code, "evaluate", "absent.csv", "--plot", tmp_path / "purity.png"]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "survidx[experiments]" in done.stderr
