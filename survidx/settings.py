"""The user's `survidx.toml`, checked and frozen."""

import codecs
import os
import re
import reprlib
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args
from unicodedata import normalize

from survidx.errors import SurvidxError, suggest
from survidx.records import Histogram, MotionSettings, NeuralSettings

MAX_BYTES = 1_000_000
MAX_TARGETS = 10
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){100}""")


@dataclass(frozen=True)
class CameraSettings:
    """One camera's table in `survidx.toml`. `motion` includes what it inherits from the overall settings."""

    name: str | None = None
    timezone: str | None = None
    clock_correction_s: float = 0.0
    motion: MotionSettings = field(default_factory=MotionSettings)
    named_at_end: bool = False


@dataclass(frozen=True)
class Settings:
    timezone: str | None = None
    histogram: Histogram = "stripes"
    retention_days: float | None = None
    hang_timeout_s: float = 300.0
    patterns: tuple[str, ...] = ()
    no_overlap: tuple[tuple[str, ...], ...] = ()
    motion: MotionSettings = field(default_factory=MotionSettings)
    neural: NeuralSettings = field(default_factory=NeuralSettings)
    cameras: Mapping[str, CameraSettings] = field(default_factory=dict)
    notify: tuple[str, ...] = field(default=(), repr=False)  # they hold secrets, and change no clip

    def of_camera(self, found_name: str) -> CameraSettings:
        """The settings of a camera, by its name before renaming; the overall ones if it has no table."""
        return self.cameras.get(found_name) or CameraSettings(motion=self.motion)


Check = Callable[[Any], Any]  # returns the value to keep, or raises ValueError saying what is wanted


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("some text in quotes")
    return value.strip()


def _path(value: Any) -> str:
    if "\0" in _text(value):
        raise ValueError("a path in quotes")
    return os.path.expanduser(_text(value))


def _number(low: float, high: float) -> Check:
    """A check for a finite number from `low` to `high`."""

    def check(value: Any) -> float:
        if type(value) not in (int, float) or not low <= value <= high:
            raise ValueError(f"a number from {low:g} to {high:g}, without quotes")
        return float(value)

    return check


def _list_of(check: Check, example: str, is_valid: Callable[[tuple[Any, ...]], bool] = lambda _: True) -> Check:
    """A check for a list whose items pass `check` and which `is_valid`. `example` says what is wanted."""

    def check_all(value: Any) -> tuple[Any, ...]:
        try:
            if isinstance(value, list) and is_valid(items := tuple(map(check, value))):
                return items
        except ValueError:
            pass
        raise ValueError(example)

    return check_all


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false, without quotes")
    return value


def _addresses(value: Any) -> Any:
    wanted = f'a list of up to {MAX_TARGETS} addresses, such as ["ntfys://TOPIC"]'
    listed = _list_of(_text, wanted, lambda all_: len(all_) <= MAX_TARGETS and all("://" in one for one in all_))
    return listed([value] if isinstance(value, str) else value)


def _histogram(value: Any) -> Any:
    if value not in get_args(Histogram):
        raise ValueError(" or ".join(f'"{name}"' for name in get_args(Histogram)))
    return value


_area = _list_of(_number(0, 1), "", lambda area: len(area) == 4 and min(area[2:]) > 0)
_MOTION: dict[str, Check] = {
    "ignore": _list_of(_area, "a list of [x, y, width, height] in shares of the frame, such as [[0, 0, 0.4, 0.1]]"),
    "min_height": _number(0.01, 1),
    "sensitivity": _number(0.1, 10),
}
_NEURAL: dict[str, Check] = {
    "execution_provider": _text,
    "models_folder": _path,
    "detector": _path,
    "reid_model": _path,
}
_OVERALL: dict[str, Check] = {
    **_NEURAL,
    "timezone": _text,
    "histogram": _histogram,
    "retention_days": _number(1, 100_000),
    "hang_timeout_s": _number(1, 86_400),
    "patterns": _list_of(_text, 'a list of patterns, such as ["{camera}/{YYYY}{MM}{DD}_{hh}{mm}{ss}"]'),
    "notify": _addresses,
    "no_overlap": _list_of(
        _list_of(_text, "", lambda names: len(set(names)) > 1),
        'a list of groups of two or more cameras, such as [["porch", "yard"]]',
    ),
}
_PER_CAMERA: dict[str, Check] = {
    "name": _text,
    "timezone": _text,
    "clock_correction_s": _number(-4e9, 4e9),
    "named_at_end": _flag,
}


def load_settings(path: Path) -> Settings:
    """Read and check a settings file. Returns the defaults if there is none."""
    if not path.exists():
        return Settings()
    try:
        table = _parsed(_read_text(path))
        cameras = table.pop("cameras", {})
        overall = _checked(table, _OVERALL, MotionSettings(), "")
        if not isinstance(cameras, dict) or not all(isinstance(camera, dict) for camera in cameras.values()):
            raise ValueError("give each camera a table of its own, such as [cameras.porch]")
        neural = {key: overall.pop(key) for key in _NEURAL if key in overall}
        paths = {key: os.path.abspath(path.parent / value) for key, value in neural.items() if _NEURAL[key] is _path}
        return Settings(
            **overall,
            neural=NeuralSettings(**neural | paths),
            cameras={
                normalize("NFC", name): CameraSettings(
                    **_checked(camera, _PER_CAMERA, overall["motion"], f" of camera {name}")
                )
                for name, camera in cameras.items()
            },
        )
    except RecursionError:
        raise SurvidxError(f"{path}: its lists or tables are nested too deeply; is it the right file?") from None
    except ValueError as error:
        raise SurvidxError(f"{path}: {error}") from None


def _parsed(text: str) -> dict[str, Any]:
    # The parser's time and memory grow with the square of a dotted key's length.
    if _DEEP_KEY.search(text):
        raise RecursionError
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f'{error}; write each setting once, as name = 1.5 or name = "text"') from None
    except ValueError:
        raise ValueError("a number has thousands of digits; write a smaller one") from None


def _shown(value: Any) -> str:
    """A value for a message, shortened if it is long."""
    shortener = reprlib.Repr()
    shortener.maxstring = 80
    try:
        return shortener.repr(value)
    except ValueError:  # Python prints no number of thousands of digits
        return "far too large"


def _read_text(path: Path) -> str:
    """The file's text, from UTF-8 or UTF-16, with Unix line ends."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"larger than {MAX_BYTES:,} bytes; is it the right file?")
    content = path.read_bytes()
    # Notepad writes a byte-order mark, and PowerShell UTF-16.
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        return "\n".join(content.decode(encoding).replace("\r\n", "\n").split("\r"))
    except UnicodeDecodeError:
        raise ValueError("its encoding is unknown; save it as UTF-8") from None


def _checked(table: dict[str, Any], own: dict[str, Check], inherited: MotionSettings, where: str) -> dict[str, Any]:
    """Check a table's values and return them by name, with the motion settings gathered under "motion"."""
    checks, values = own | _MOTION, {}
    for key, value in table.items():
        if key not in checks:
            if key in _OVERALL:
                raise ValueError(f"{key} is not a setting{where}; move it above the first [cameras] line")
            if key in _PER_CAMERA:
                raise ValueError(f"{key} is a camera's setting; move it below a line such as [cameras.porch]")
            raise ValueError(
                f"{key} is not a setting{where}; {suggest(key, [*checks, *([] if where else ['cameras'])])}"
            )
        try:
            values[key] = checks[key](value)
        except ValueError as wanted:
            shown = "wrong" if key == "notify" else _shown(value)
            raise ValueError(f"{key}{where} is {shown}; it must be {wanted}") from None
    motion = replace(inherited, **{key: values.pop(key) for key in _MOTION if key in values})
    return values | {"motion": motion}
