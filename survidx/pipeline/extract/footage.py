"""A stretch's files read as one film."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing

from survidx.errors import UnreadableFileError
from survidx.media.decode import read_pictures
from survidx.media.picture import Picture
from survidx.records import Loss, Part
from survidx.trouble import MachineTroubleError

Span = tuple[float, float]
Film = Generator[tuple[float, Picture], None, None]  # pictures with their times on the stretch's axis

TICK_S = 1e-3  # less than any frame lasts, and more than times are rounded by


def _has_guessed_pace(part: Part) -> bool:
    span_s = part.probe.guessed_s
    return span_s is not None and span_s[0] < part.to_s and part.from_s < span_s[1]


class Footage:
    """Reads a stretch's parts on one time axis, and remembers what could not be decoded."""

    def __init__(self, parts: Sequence[Part], threads: int, lost_before: Sequence[Loss] = ()) -> None:
        self._parts = parts
        self._threads = threads
        self._losses = set(lost_before)
        self.start_s = parts[0].at_s
        self.end_s = max(part.at_s + part.to_s - part.from_s for part in parts)
        self.is_pace_known = not any(map(_has_guessed_pace, parts))  # if not, no picture may be skipped
        self.is_damaged = False  # anywhere, also in the lead-in
        self.is_on_step = True  # a reading that began at the last picture would leave out the same frames after it
        self.sampled_to_s = self.start_s  # how far ahead the backgrounds would have looked, had there been more

    def read(self, spans: Sequence[Span], keyframes_only: bool = False, step_s: float = 0.0) -> Film:
        """Yield the pictures within `spans`, with their times. The options are those of `read_pictures`.

        An unreadable part is noted as a loss and skipped, unless the machine is at fault.
        """
        for part in self._parts:
            shift_s = part.at_s - part.from_s
            own = [(max(a - shift_s, part.from_s), min(b - shift_s, part.to_s)) for a, b in spans]
            if not (own := [(a, b) for a, b in own if b - a > 1.5 * TICK_S]):
                continue
            losses: list[Loss] = []
            due_s = 0.0
            try:
                pictures = read_pictures(
                    part.path,
                    part.probe,
                    own,
                    losses=losses,
                    keyframes_only=keyframes_only,
                    step_s=step_s,
                    threads=self._threads,
                )
                with closing(pictures):
                    for picture in pictures:
                        self.is_on_step = picture.time_s >= due_s
                        due_s = picture.time_s + step_s if self.is_on_step else due_s
                        yield picture.time_s + shift_s, picture
            except UnreadableFileError as error:
                # A lead-in that the recorder has just overwritten will not come back, so it is not waited for.
                if isinstance(error, MachineTroubleError) and (part.at_s >= 0 or os.path.exists(part.path)):
                    raise
                losses.append(Loss(part.path, part.from_s, part.to_s, error.cause))
            finally:
                self.is_damaged |= bool(losses)
                if part.at_s >= 0:
                    self._losses.update(losses)

    def lose(self, spans: Sequence[Span], cause: str) -> None:
        """Note these spans as lost, as far as they are the stretch's own."""
        for part in (part for part in self._parts if part.at_s >= 0):
            shift_s = part.at_s - part.from_s
            own = ((max(a - shift_s, part.from_s), min(b - shift_s, part.to_s)) for a, b in spans)
            self._losses.update(Loss(part.path, round(a, 3), round(b, 3), cause) for a, b in own if a < b)

    def losses_before(self, time_s: float) -> tuple[Loss, ...] | None:
        """The losses that are over by this time. None if one is under way, which more footage may change."""
        shifts_s = {part.path: part.at_s - part.from_s for part in self._parts}
        begun = [loss for loss in self.losses() if loss.from_s + shifts_s[loss.path] <= time_s]
        return tuple(begun) if all(loss.to_s + shifts_s[loss.path] < time_s for loss in begun) else None

    def losses(self) -> tuple[Loss, ...]:
        """What the stretch's own parts lost, each once however often it was read."""
        merged: list[Loss] = []
        for loss in sorted(self._losses, key=lambda loss: (loss.path, loss.cause, loss.from_s, loss.to_s)):
            last = merged[-1] if merged else None
            if last and (last.path, last.cause) == (loss.path, loss.cause) and loss.from_s <= last.to_s:
                merged[-1] = Loss(last.path, last.from_s, max(last.to_s, loss.to_s), last.cause)
            else:
                merged.append(loss)
        return tuple(sorted(merged, key=lambda loss: (loss.path, loss.from_s)))
