"""The manual's examples run and print what it shows, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from support import ROOT, SAMPLES, run

import survidx
from survidx.settings import Settings, load_settings

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def shell_examples(page):
    """Commands that work on an index of the samples. In a `console` block, each is followed by what it prints."""
    lines = [(line, None) for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("survidx ")]
    shown = [block.removeprefix("$ ").split("\n", 1) for block in blocks(page, "console")]
    return [(shlex.split(line, comments=True), output) for line, output in shown + lines]


def steady_part(output):
    """Its lines in any order, without ranks, scores and ids, which a rounding on another processor can change."""
    masked = re.sub(r"^\d+ |\b[01]\.\d\d\b|\b[0-9a-z]{13}\b", "# ", output.replace(f"{ROOT}/", ""), flags=re.MULTILINE)
    return sorted(line.split() for line in masked.splitlines())


def python_examples(page):
    return blocks(page, "python") if page.name != "learning.md" else []  # tests/learning runs those


@pytest.mark.parametrize(
    "page", [page for page in PAGES if shell_examples(page) or python_examples(page)], ids=lambda page: page.name
)
def test_the_examples_run(page, own_samples, tmp_path, monkeypatch):
    (tmp_path / "sample_videos").symlink_to(SAMPLES)
    shutil.copytree(own_samples, tmp_path / "my-index")  # so that an example's ingest need not decode them again
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SURVIDX_INDEX", str(own_samples))
    for (_, *words), shown in shell_examples(page):
        assert words[0] != "schedule" or "--print" in words
        printed = run(*words).stdout
        assert shown is None or steady_part(printed) == steady_part(shown), printed
    for example in python_examples(page):
        subprocess.run([sys.executable, "-c", example], check=True)


def test_h5py_reads_the_index_as_shown_while_survidx_has_it_open(samples, monkeypatch, capsys):
    monkeypatch.setenv("SURVIDX_INDEX", str(samples))
    first = survidx.clips()[0]
    survidx.crops(first.id)
    exec(*blocks(next(page for page in PAGES if page.name == "index-format.md"), "python"), {})
    assert capsys.readouterr().out.startswith(f"{first.id} {first.camera} {first.video} ")


def test_the_example_settings_load(tmp_path):
    for example in (example for page in PAGES for example in blocks(page, "toml")):
        (tmp_path / "survidx.toml").write_text(example)
        assert load_settings(tmp_path / "survidx.toml") != Settings()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
