"""An analysis under way as bytes, so that another process can go on with it once the footage has grown."""

import io
import pickle
from collections.abc import Sequence
from typing import Any

from survidx.media.picture import Picture
from survidx.vision.tracking.tracklets import Tracklet

_OWN_PACKAGES = "survidx.vision.", "survidx.pipeline.extract.", "survidx.records"
_ARRAY_MAKERS = {"numpy": ("ndarray", "dtype"), "numpy._core.multiarray": ("_reconstruct", "scalar")}


def frozen(state: object, outside: Sequence[object]) -> bytes:
    """The state, without decoded pictures, and without the `outside` objects, which `thawed` is given anew."""
    hollow: list[Tracklet] = []
    number_of = {id(each): number for number, each in enumerate(outside) if each is not None}

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            return len(outside) if type(value) is Picture else number_of.get(id(value))

        def reducer_override(self, value: object) -> Any:
            if type(value) is not Tracklet:
                return NotImplemented
            hollow.append(value)  # filled in below: a crowd's chain of parents is deeper than Python's stack
            return Tracklet, ([], [], [])

    content = io.BytesIO()
    pickler = Pickler(content, protocol=4)
    pickler.dump(state)
    for tracklet in hollow:  # which grows meanwhile
        pickler.dump((tracklet, vars(tracklet)))
    return content.getvalue()


def thawed(content: bytes, outside: Sequence[object]) -> Any:
    """The inverse of `frozen`. It makes only arrays and the analysis's own classes."""

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> object:
            return [*outside, None][number]

        def find_class(self, module: str, name: str) -> Any:
            if name in _ARRAY_MAKERS.get(module, ()):
                return super().find_class(module, name)
            found = super().find_class(module, name) if module.startswith(_OWN_PACKAGES) else None
            if isinstance(found, type) and found.__module__.startswith(_OWN_PACKAGES):
                return found
            raise pickle.UnpicklingError(f"{module}.{name} is no part of an analysis")

    stream = io.BytesIO(content)
    unpickler = Unpickler(stream)
    state = unpickler.load()
    while stream.tell() < len(content):
        tracklet, fields = unpickler.load()
        vars(tracklet).update(fields)
    return state
