import doctest
import subprocess
import sys
from pathlib import Path

from survidx import learning

ROOT = Path(__file__).parents[2]
MANUAL = ROOT / "docs/reference/learning.md"


def python(*words):
    return subprocess.run([sys.executable, *words], capture_output=True, text=True, check=True).stdout


def test_the_manuals_examples_run():
    result = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert result.attempted > 0
    assert result.failed == 0


def test_every_public_name_exists_and_is_in_the_manual():
    for name in learning.__all__:
        assert f"`{getattr(learning, name).__name__}`" in MANUAL.read_text(encoding="utf-8")


def test_what_ingest_and_queries_use_loads_no_scipy():
    code = "import sys; from survidx.learning import RCA, Dendrogram, TypicalCut; print('scipy' in sys.modules)"
    assert python("-c", code).strip() == "False"


def test_the_reconstruction_experiment_draws_its_figure_and_finds_less_lighting(tmp_path):
    table = python(ROOT / "scripts/experiments/reconstruction.py", "--out", tmp_path / "figure.png")
    original, pca, rca = map(float, table.split("|")[-4:-1])
    assert rca < 0.6 * min(original, pca)
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
