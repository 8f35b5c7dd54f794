"""What tests of whole jobs share: the real command, and small recordings with known answers."""

import csv
import json
import subprocess
import sys
from pathlib import Path

from synthetic import Scene, across, person

import survidx

ROOT = Path(__file__).resolve().parents[1]
SAMPLES = ROOT / "sample_videos"
RED_JACKET = SAMPLES / "queries/red-jacket.jpg"


def command(*words):
    return [sys.executable, "-m", "survidx", *map(str, words)]


def run(*words, status=0, **options):
    """Run the command in a process of its own. It must end with `status`, and never with a traceback."""
    options.setdefault("input", "")
    done = subprocess.run(command(*words), capture_output=True, text=True, timeout=120, check=False, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def run_json(*words, **options):
    return json.loads(run(*words, "--json", **options).stdout)


def record_walk(path, seed=0, duration_s=8, **options):
    """One person, who crosses from second 2 to 6. Each seed is another person in another file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return Scene([across(person(seed), 2, 6)], seed=seed).write(path, duration_s, **options)


def record_hours(folder, hours):
    return [record_walk(folder / f"2026-01-05-{hour:02}-00-00.mp4", hour) for hour in hours]


def ids(index):
    return [clip.id for clip in survidx.clips(index=index)]


def contents(folder):
    """Every file's bytes, but for the lock and the log."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder): path.read_bytes() for path in files if path.name != "runs.jsonl"}


def sample_people(index):
    """Each true person's clip ids, in an index of the sample videos."""
    clips, found = survidx.clips(boxes=True, index=index), {}
    with (SAMPLES / "truth.csv").open() as file:
        for visit in csv.DictReader(file):
            middle_s = (float(visit["from_s"]) + float(visit["to_s"])) / 2

            def distance(clip, middle_s=middle_s, visit=visit):
                box = min(clip.boxes, key=lambda box: abs(clip.offset_s + box[0] - middle_s))
                return 100 * abs(clip.offset_s + box[0] - middle_s) + abs(box[1] - float(visit["x"]))

            nearest = min((clip for clip in clips if clip.video.endswith(visit["video"])), key=distance)
            found.setdefault(visit["person"], []).append(nearest.id)
    return found
