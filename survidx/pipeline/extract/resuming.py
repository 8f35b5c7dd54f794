"""Go on with a stretch that has grown from where its last extraction left a bookmark. The clips are the same."""

from collections.abc import Iterable, Mapping, MutableMapping
from dataclasses import replace

from survidx.pipeline.digest import digest
from survidx.pipeline.scan.placing import Placed
from survidx.pipeline.scan.stretches import Planned, footage_until
from survidx.records import Bookmark
from survidx.store.segments import StoredStretch, StretchHead


class Resuming:
    def __init__(
        self, bookmarks: MutableMapping[str, Bookmark], stored: Iterable[StoredStretch], placed: Mapping[str, Placed]
    ) -> None:
        self._bookmarks, self._placed = bookmarks, placed
        self._stored_s = {_origin(stretch.head): stretch.head.slots[-1].end_s for stretch in stored}

    def bookmark(self, stretch: Planned) -> Bookmark | None:
        """The stretch's bookmark, if its footage and settings until then are what they were."""
        mark = self._bookmarks.get(digest(_origin(stretch.head))) if _origin(stretch.head) in self._stored_s else None
        is_valid = mark and mark.footage == footage_until(stretch, mark.until_s, self._placed)
        return mark if mark and is_valid and mark.until_s < stretch.footage_s else None

    def left_s(self, stretch: Planned) -> float:
        """How much of the stretch's own footage is still to be read."""
        mark = self.bookmark(stretch)
        return stretch.footage_s - max(mark.until_s if mark else 0, 0)

    def mark_s(self, stretch: Planned) -> float | None:
        """Where to leave a bookmark. Only a stretch that has been seen to grow gets one, so an archive costs none."""
        stored_s = self._stored_s.get(_origin(stretch.head))
        return stretch.settled_s if stored_s is not None and stored_s < stretch.footage_s else None

    def keep(self, stretch: Planned, mark: Bookmark | None) -> None:
        if mark:
            footage = footage_until(stretch, mark.until_s, self._placed)
            self._bookmarks[digest(_origin(stretch.head))] = replace(mark, footage=footage)
        elif stretch.settled_s is None and _origin(stretch.head) in self._stored_s:
            self._bookmarks.pop(digest(_origin(stretch.head)), None)


def _origin(head: StretchHead) -> tuple[str, float]:
    """Where a stretch's own footage begins, which growing does not change."""
    return head.own_slots[0][:2]
