"""What is promised to users. Add lines to surface.txt freely; never change or remove one."""

import dataclasses
import inspect
import os
import re
import shutil
from pathlib import Path
from typing import get_args

import pytest
import typer
from support import RED_JACKET, ROOT, ids, run_json, run_process

import survidx
from survidx import learning
from survidx.cli import make_app
from survidx.jobs.preview import Preview
from survidx.jobs.query import OLD_MODEL
from survidx.jobs.schedule import Schedule
from survidx.records import Kind, Label, Method, PeopleMethod, TimeSource
from survidx.store.hdf5 import FORMAT_VERSION
from survidx.store.index import FaultKind
from survidx.store.runs import Outcome
from survidx.web import app as web


def parameters(name, function):
    yield f"{name}()"
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"position {place}"
        is_required = parameter.default is parameter.empty
        default = "" if is_required else " = a function" if callable(parameter.default) else f" = {parameter.default!r}"
        if parameter.name != "self":
            yield f"{name}({parameter.name}{default}) {where}"


def python_names(prefix, named):
    for short, value in named.items():
        name = f"{prefix}.{short}"
        if not inspect.isclass(value):
            yield from parameters(name, value)
            continue
        yield f"{name}{' raised' if issubclass(value, Exception) else ''}"
        if dataclasses.is_dataclass(value):
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(value) if field.name[0] != "_")
        elif not issubclass(value, Exception | tuple):
            yield from parameters(name, value)
        properties = inspect.getmembers(value, lambda member: isinstance(member, property))
        yield from (f"{name}.{attribute}" for attribute, _ in properties)
        for method, function in inspect.getmembers(value, inspect.isroutine):
            if not method.startswith("_") and (getattr(function, "__module__", "") or "").startswith("survidx"):
                yield from parameters(f"{name}.{method}", function)


def commands(command=None, name="survidx"):
    command = command or typer.main.get_command(make_app())
    yield name, command
    for word, below in getattr(command, "commands", {}).items():
        yield from commands(below, f"{name} {word}")


def surface():
    for module in survidx, learning:
        yield from python_names(module.__name__, {name: getattr(module, name) for name in module.__all__})
    yield from parameters("survidx.Filter", survidx.Filter)
    yield from python_names("json", {"preview": Preview, "schedule": Schedule})
    for name, command in commands():
        yield from (f"{name} {parameter.opts[0]}" for parameter in command.params)
    words = {
        "method": Method,
        "people": PeopleMethod,
        "kind": Kind,
        "label": Label,
        "time": TimeSource,
        "fault": FaultKind,
        "run": Outcome,
    }
    yield from (f"{name} = {word}" for name, choices in words.items() for word in get_args(choices))
    for route in web.make_app("", (), None)._app.routes:
        if route.path.startswith("/api"):
            yield from (f"{method} {route.path}" for method in route.methods - {"HEAD"})


def test_the_surface_is_exactly_what_was_promised():
    assert sorted(surface()) == (ROOT / "tests/surface.txt").read_text().splitlines()


def test_every_public_name_is_documented():
    manual = (ROOT / "docs/api.md").read_text()
    assert [name for name in survidx.__all__ if not re.search(rf"`{name}\b", manual)] == []
    assert (Path(survidx.__file__).parent / "py.typed").exists()


def test_every_command_has_an_example_and_takes_index_and_json():
    for name, command in commands():
        assert re.search(rf"Examples?:\s+{name}", command.help), name
        options = {option for parameter in command.params for option in parameter.opts}
        assert name == "survidx" or options >= {"--index", "--json", "--verbose"}, name


def test_the_shell_completes_commands_and_options():
    for typed, wanted in ("survidx re", "reindex"), ("survidx query --wea", "--wearing"):
        words = {"_SURVIDX_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
        assert run_process(env=os.environ | words).stdout.split() == [wanted]


def test_each_commands_json_has_its_promised_keys(own_samples):
    first, second = ids(own_samples)[:2]
    promised = [
        (["query", RED_JACKET], "queries", survidx.Answer),
        (["clips", "--boxes"], "clips", survidx.Clip),
        (["people"], "people", survidx.Person),
        (["teach", "--group", f"{first},{second}"], "lessons", survidx.Lesson),
        (["sources"], "sources", survidx.Source),
        (["status"], None, survidx.Status),
        (["check"], None, survidx.Checked),
        (["reindex"], None, survidx.Summary),
    ]
    for words, key, result in promised:
        printed = run_json(*words, "--index", own_samples)
        assert list(printed[key][0] if key else printed) == [field.name for field in dataclasses.fields(result)]
    assert run_json("forget", "--clip", first, "--yes", "--index", own_samples) == {"forgotten": [first]}
    assert run_process("--version").stdout == f"survidx {survidx.__version__}\n"
    assert run_json("--version") == {"version": survidx.__version__}


@pytest.fixture
def format_1(index):
    return shutil.copytree(ROOT / "tests/fixtures/format-1", index)


def test_an_index_of_format_1_opens_whole_answers_and_goes_on(format_1):
    def visits():
        likely = [match for match in survidx.query(RED_JACKET, index=format_1).matches if match.likely]
        return sorted(f"{match.camera} {match.start:%H:%M%z}" for match in likely)

    assert not survidx.check(index=format_1).faults
    clips = survidx.clips(boxes=True, index=format_1)
    assert len(clips) == 17
    assert {(clip.kind, clip.label) for clip in clips} == {("person", "person"), ("other", None)}
    assert all(clip.boxes and survidx.crops(clip.id, index=format_1) for clip in clips)
    assert visits() == ["car-park 14:10+0100", "entrance 14:11+0100", "shop 14:12+0100"]
    (lesson,) = survidx.lessons(index=format_1)
    assert OLD_MODEL in survidx.query(RED_JACKET, index=format_1).notes

    # Its footage is gone, so a new model can only come from the stored crops.
    (format_1 / "index.h5").unlink()
    survidx.check(repair=True, index=format_1)
    assert (ids(format_1), survidx.lessons(index=format_1)) == ([clip.id for clip in clips], [lesson])
    assert len(visits()) == 3
    assert OLD_MODEL not in survidx.query(RED_JACKET, index=format_1).notes


def test_an_index_of_format_2_opens_whole_answers_and_goes_on(index):
    def all_that_it_holds():
        return (
            [(clip.id, clip.start, clip.label, clip.boxes) for clip in survidx.clips(boxes=True, index=index)],
            [clip.id for clip in survidx.clips(where=survidx.Filter(area="left"), index=index)],
            survidx.lessons(index=index),
            [(alert.lookout, alert.match.camera) for alert in survidx.alerts(index=index)],
            sorted(m.camera for m in survidx.query(RED_JACKET, top=3, index=index).matches if m.likely),
        )

    shutil.copytree(ROOT / "tests/fixtures/format-2", index)
    clips, on_the_left, lessons, alerts, visits = before = all_that_it_holds()

    assert not survidx.check(index=index).faults
    assert len(clips) == 16 and 0 < len(on_the_left) < len(clips) and len(lessons) == 1
    assert all(boxes and survidx.crops(clip_id, index=index) for clip_id, *_, boxes in clips)
    assert (alerts, visits) == ([("red jacket", "shop")], ["car-park", "entrance", "shop"])

    (index / "index.h5").unlink()
    survidx.check(repair=True, index=index)
    assert all_that_it_holds() == before


def test_each_format_has_its_fixture():
    names = {path.name for path in (ROOT / "tests/fixtures").glob("format-*")}
    assert names == {f"format-{number}" for number in range(1, FORMAT_VERSION + 1)}
