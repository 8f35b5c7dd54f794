"""New crops for a part of a track in whose time none was stored."""

from collections.abc import Mapping
from contextlib import closing, suppress

import numpy as np

from survidx.errors import UnreadableFileError
from survidx.pipeline.catalogue.tracks import Boxes
from survidx.records import Part, Recording
from survidx.store.segments import StretchHead
from survidx.vision.crops import CROP_HEIGHT_PX, MAX_CROPS, encode_crop

NEW_CROPS = MAX_CROPS // 2  # so that all are kept when two such parts are joined
SLACK_S = 0.01  # boxes' times are rounded
GONE = "the video is gone or has changed"


def crops_from_video(
    stretch: StretchHead, boxes: Boxes, recordings: Mapping[str, Recording]
) -> list[tuple[float, bytes]]:
    """Crops of some boxes, away from the track's ends, with their times. The tallest comes first."""
    from survidx.media.probe import probe_again
    from survidx.pipeline.extract.footage import Footage

    chosen = boxes[np.unique(np.linspace(0, len(boxes) - 1, NEW_CROPS + 2)[1:-1].round().astype(int))].tolist()
    needed = {stretch.locate(time_s)[0] for time_s, *_ in chosen}
    files = [(recordings[slot.recording_id], slot) for slot in stretch.slots if slot.recording_id in needed]
    parts, crops = [], []
    for file, slot in files:
        with suppress(UnreadableFileError):  # another of the files may still show the person
            parts.append(Part(file.path, probe_again(file), *slot[1:]))
    for time_s, x, y, width, height in sorted(chosen, key=lambda box: -box[4]) if parts else ():
        with closing(Footage(parts, threads=1).read([(time_s - SLACK_S, time_s + SLACK_S)])) as film:
            if shown := next(film, None):
                crops.append((time_s, encode_crop(shown[1].crop((x, y, width, height), CROP_HEIGHT_PX))))
    if not crops:
        raise UnreadableFileError(files[0][0].path, GONE)
    return crops
