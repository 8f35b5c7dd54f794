"""Short hashes, used as ids and cache keys."""

import base64
import hashlib
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from typing import Any


def digest(*values: object) -> str:
    """Thirteen characters, 65 bits, of a hash of plain values' `repr`."""
    return base64.b32hexencode(hashlib.sha256(ascii(values).encode()).digest())[:13].decode().lower()


def without_defaults(value: Any) -> Any:
    """A dataclass as a dictionary of the fields that differ from their defaults, and so for those nested in it.

    A digest of this stays the same when the class gains a field. Fields that `repr` hides are left out.
    """
    if isinstance(value, Mapping):
        return {name: without_defaults(value[name]) for name in sorted(value)}
    if not is_dataclass(value):
        return value
    shown = (f for f in fields(value) if f.repr)
    defaults = {f.name: f.default if f.default_factory is MISSING else f.default_factory() for f in shown}
    return without_defaults({n: getattr(value, n) for n, default in defaults.items() if getattr(value, n) != default})


def unused_digest(taken: set[str], *values: object) -> str:
    """The digest, salted as often as it takes to be new, and added to `taken`."""
    name = digest(*values)
    while name in taken:
        name = digest(name)
    taken.add(name)
    return name
