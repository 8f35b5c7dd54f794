"""What `retention_days` removes, and what must be extracted again when it is raised."""

import math
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from survidx.pipeline.catalogue.tables import utc_s_of
from survidx.pipeline.scan.placing import Placed
from survidx.settings import Settings
from survidx.store.segments import StoredStretch


@dataclass(frozen=True)
class Retention:
    cutoff_utc_s: float  # what began earlier has expired

    @classmethod
    def of(cls, settings: Settings) -> "Retention":
        return cls(time.time() - 86_400 * (settings.retention_days or math.inf))

    def applied(
        self, stretches: Iterable[StoredStretch], placed: Mapping[str, Placed]
    ) -> tuple[list[StoredStretch], set[str]]:
        """The stretches that last past the cutoff, each noting what it loses, and the ids of the tracks lost."""
        kept, expired = [], set[str]()
        for stretch in stretches:
            if self._has_expired(stretch, stretch.head.slots[-1].end_s, placed):
                continue
            if tracks := [t for t in stretch.head.tracks if self._has_expired(stretch, t.start_s, placed)]:
                expired.update(track.id for track in tracks)
                start_s, end_s = stretch.head.expired_s or (-math.inf, -math.inf)
                latest_s = max(start_s, *(t.start_s for t in tracks)), max(end_s, *(t.end_s for t in tracks))
                stretch = stretch._replace(head=replace(stretch.head, expired_s=latest_s))
            kept.append(stretch)
        return kept, expired

    def whole(self, stretches: Iterable[StoredStretch], placed: Mapping[str, Placed]) -> list[StoredStretch]:
        """The stretches that have lost no track which would be kept now."""
        return [s for s in stretches if not s.head.expired_s or self._has_expired(s, s.head.expired_s[0], placed)]

    def _has_expired(self, stretch: StoredStretch, time_s: float, placed: Mapping[str, Placed]) -> bool:
        return utc_s_of(stretch, time_s, placed) < self.cutoff_utc_s
