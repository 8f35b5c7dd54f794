"""A picture as a query will read it, so that a person can be pointed out in it first."""

from dataclasses import dataclass

from survidx.jobs.common.subject import Screenshot, find_people
from survidx.media.images import read_image
from survidx.records import PathLike
from survidx.vision.crops import encode_jpeg

SHOWN_SIDE_PX = 2000


@dataclass(frozen=True, kw_only=True)
class ShownPicture:
    width: int  # upright and in full size, as boxes are
    height: int
    jpeg: bytes  # upright, perhaps smaller; a browser may not know the original's format
    screenshot: Screenshot | None


def look_at(content: bytes, *, index: PathLike | None = None) -> ShownPicture:
    """Decode an uploaded picture, scale it for showing, and find the people in it if it is a screenshot."""
    image = read_image(content, "this file")
    (height, width), jpeg = image.shape[:2], encode_jpeg(image, SHOWN_SIDE_PX, SHOWN_SIDE_PX)
    return ShownPicture(width=width, height=height, jpeg=jpeg, screenshot=find_people(image, index=index))
