"""The real footage that is scored, and its stored figures. docs/methods/accuracy.md gives the folder's layout."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from .matching import score_matching
from .tracking import clips_of, frame_rate, read_boxes, score_boxes, score_visits

BASELINES = Path(__file__).resolve().parents[2] / "tests/baselines.json"
Figures = dict[str, float]


def _street(data: Path, scratch: Path, neural: bool = False) -> Figures:
    video = data / "street/vtest.avi"
    truth = read_boxes(data / "street/boxes.csv", first_frame=1, people=data / "street/track_to_person.csv")
    return score_boxes(clips_of(video, scratch / "index", neural), truth, frame_rate(video))


def _scene(camera: str, data: Path, scratch: Path, neural: bool = False) -> Figures:
    (video,) = (data / "scenes" / camera).glob("*.mp4")
    truth = read_boxes(video.with_name("boxes.csv"), first_frame=0)
    return score_boxes(clips_of(video, scratch / "index", neural), truth, frame_rate(video))


def _visits(data: Path, scratch: Path, neural: bool = False) -> Figures:
    visits = np.loadtxt(data / "visits/visits.csv", delimiter=",", skiprows=1, ndmin=2)
    return score_visits(clips_of(data / "visits/one-by-one.mp4", scratch / "index", neural), visits)


def _cars(data: Path, scratch: Path, neural: bool = False) -> Figures:
    (video,) = (data / "cars").glob("*.mp4")
    kinds = [clip.kind for clip in clips_of(video, scratch / "index", neural)]
    return {"false_people": kinds.count("person"), "other_clips": kinds.count("other")}


def _site(folder: str, people: int, pictures: int, data: Path, scratch: Path) -> Figures:
    return score_matching(data / folder, scratch, people, pictures)


_VIDEOS: dict[str, Callable[..., Figures]] = {
    "street": _street,
    "corridor": partial(_scene, "corridor/cam"),
    "campus": partial(_scene, "campus/cam"),
    "mall": partial(_scene, "mall/cam"),
    "terrace-north": partial(_scene, "terrace/north"),
    "terrace-south": partial(_scene, "terrace/south"),
    "visits": _visits,
    "cars": _cars,
}
CASES: dict[str, Callable[[Path, Path], Figures]] = {
    **_VIDEOS,
    **{f"{case}-neural": partial(score, neural=True) for case, score in _VIDEOS.items()},
    # Larger slices would be less noisy, and would slow the tests.
    "two-cameras": partial(_site, "two-cameras", 40, 2),
    "market": partial(_site, "crowds/market", 30, 2),
    "viper": partial(_site, "crowds/viper", 40, 1),
}


def measure(case: str, data: Path, scratch: Path) -> Figures:
    """Index one case's footage in the empty folder `scratch`, and score it."""
    return {name: round(float(figure), 3) for name, figure in CASES[case](data, scratch).items()}


def read_baselines() -> dict[str, Figures]:
    return json.loads(BASELINES.read_text())


def write_baselines(baselines: dict[str, Figures]) -> None:
    """One case to a line, so that a diff shows which have moved."""
    lines = [f"  {json.dumps(case)}: {json.dumps(baselines[case])}" for case in CASES if case in baselines]
    BASELINES.write_text("{\n" + ",\n".join(lines) + "\n}\n")
