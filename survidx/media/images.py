"""Read still images as a viewer would show them."""

import io
import os
import warnings
from typing import Any

import numpy as np

from survidx.errors import UnreadableFileError
from survidx.media import formats
from survidx.records import Image

MAX_PIXELS = 120_000_000
MAX_BYTES = 512 << 20
BACKDROP_GREY = 128  # what shows through transparent pixels

_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff"),
    *(".gif", ".avif", ".heic", ".heif", ".ppm", ".pgm"),
)
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1", b"msf1")
_EXIF_ORIENTATION = 0x0112


def is_image_name(path: str) -> bool:
    """Whether the name is that of a picture, and not of a hidden file."""
    name = os.path.basename(path)
    return name.lower().endswith(_SUFFIXES) and not name.startswith(".")


def read_image(source: str | bytes, name: str = "") -> Image:
    """Decode a file, or a file's bytes, to upright 8-bit BGR. `name` stands for it in an `UnreadableFileError`."""
    # Imported late: a query by clip needs none of it.
    from PIL import Image as Pillow

    name = name or (source if isinstance(source, str) else "the image")
    data = source if isinstance(source, bytes) else _read_bytes(source)
    too_large = f"is past the limit of {MAX_PIXELS // 10**6} megapixels; crop it to the person or scale it down"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about odd metadata, and a size that is checked here
            image: Pillow.Image = Pillow.open(io.BytesIO(data), formats=[_format_of(data, name)])
            if image.width * image.height > MAX_PIXELS:
                raise UnreadableFileError(name, too_large)
            image.load()
            if image.getexif().get(_EXIF_ORIENTATION, 1) != 1:
                from PIL import ImageOps

                image = ImageOps.exif_transpose(image)
            return _to_bgr(image)
    except Pillow.DecompressionBombError:
        raise UnreadableFileError(name, too_large) from None
    except UnreadableFileError:
        raise
    except Exception:  # Pillow's parsers fail on damaged files in too many ways to list
        raise UnreadableFileError(name, "the image is damaged or cut short; save or copy it again") from None


def _read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            data = b"" if size > MAX_BYTES else file.read(size or MAX_BYTES + 1)  # a pipe has no size
    except IsADirectoryError:
        raise UnreadableFileError(path, "is a folder; name the image files in it") from None
    except OSError as error:
        raise formats.unreadable(path, error) from None
    if max(size, len(data)) > MAX_BYTES:
        raise UnreadableFileError(path, f"is past the limit of {MAX_BYTES >> 20} MB for an image; give a smaller one")
    return data


def _format_of(data: bytes, name: str) -> str:
    """Pillow's name for the format. It knows many more, some by running other programs."""
    for kind, starts in (
        ("JPEG", (b"\xff\xd8",)),
        ("PNG", (b"\x89PNG",)),
        ("BMP", (b"BM",)),
        ("TIFF", (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")),
        ("GIF", (b"GIF8",)),
        ("PPM", (b"P5", b"P6")),
    ):
        if data.startswith(starts):
            return kind
    if data[8:12] == b"WEBP":
        return "WEBP"
    if data[4:8] == b"ftyp" and b"avif" in data[8:32]:
        return "AVIF"
    if data[4:8] == b"ftyp" and data[8:12] in _HEIC_BRANDS:
        raise UnreadableFileError(name, "HEIC photos cannot be read; export it as JPEG, or take a screenshot of it")
    if formats.sniff(data[: formats.HEAD_BYTES]):
        raise UnreadableFileError(name, "is a video, not an image; take a screenshot of the person in it")
    cause = "is not an image" if data else "is empty"
    raise UnreadableFileError(name, f"{cause}; give a JPEG, PNG, WebP, BMP or TIFF file")


def _to_bgr(image: Any) -> Image:
    from PIL import Image as Pillow

    if image.mode.startswith(("I", "F")):  # deep grey, which Pillow would clip instead of scaling
        deep = np.nan_to_num(np.asarray(image, np.float32))
        white = 65535 if image.mode.startswith("I;16") or deep.max() > 255 else 255 if deep.max() > 1 else 1
        image = Pillow.fromarray((deep * (255 / white)).round().clip(0, 255).astype(np.uint8))
    elif image.has_transparency_data:
        backdrop = Pillow.new("RGBA", image.size, (BACKDROP_GREY,) * 3 + (255,))
        image = Pillow.alpha_composite(backdrop, image.convert("RGBA"))
    packed = (image if image.mode == "RGB" else image.convert("RGB")).tobytes("raw", "BGR")
    return np.frombuffer(bytearray(packed), np.uint8).reshape(image.height, image.width, 3)
