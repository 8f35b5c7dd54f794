"""Pictures and playable video are kept in memory, so that none is left on a disk however the server ends."""

from collections import OrderedDict
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Held(Generic[Value]):
    """The most recently used values that fit in `max_bytes`, and always the newest. For one thread."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._entries: OrderedDict[str, tuple[Value, int]] = OrderedDict()

    def get(self, key: str) -> Value | None:
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def put(self, key: str, value: Value, size_bytes: int) -> None:
        self._entries[key] = value, size_bytes
        self._entries.move_to_end(key)
        while len(self._entries) > 1 and sum(size for _, size in self._entries.values()) > self._max_bytes:
            self._entries.popitem(last=False)
