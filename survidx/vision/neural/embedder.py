"""A re-identification model: crops in, one embedding of unit length for each out."""

from collections.abc import Sequence

import cv2
import numpy as np

from survidx.errors import ModelError
from survidx.records import Floats, Image
from survidx.vision.neural.conventions import IMAGENET_MEAN_RGB, IMAGENET_STD_RGB
from survidx.vision.neural.session import Session

USUAL_HEIGHT_PX, USUAL_WIDTH_PX = 256, 128  # where the model leaves them free
MAX_WIDTH = 4096  # numbers in an embedding; fitting takes time by its cube
BATCH = 4  # where the model leaves it free; more is no quicker on a CPU, and takes more memory


class Embedder:
    """Runs a session on crops. A model that does not follow the convention in docs/reference/neural.md is refused."""

    def __init__(self, session: Session) -> None:
        self._session = session
        if len(session.inputs) != 1:
            raise self._unfit(f"takes {', '.join(session.inputs) or 'nothing'}, not one batch of pictures")
        ((self._input, (dtype, shape)),) = session.inputs.items()
        if not dtype.startswith("float") or len(shape) != 4 or shape[1] not in (3, None):
            raise self._unfit(f"takes {dtype} {shape}, not floats (pictures, 3, height, width)")
        self._fixed_batch = shape[0]
        self._size_px = shape[3] or USUAL_WIDTH_PX, shape[2] or USUAL_HEIGHT_PX

    def __call__(self, crops: Sequence[Image]) -> Floats:
        """Return (crops, width) for one or more crops."""
        size = self._fixed_batch or BATCH
        rows = np.vstack([self._forward(crops[start : start + size]) for start in range(0, len(crops), size)])
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-30), np.float32)

    def try_out(self) -> int:
        """Return the embeddings' width, after checking that unlike pictures get unlike ones."""
        pictures = np.random.default_rng(0).integers(0, 128, (2, 16, 8, 3), np.uint8)
        pictures[0, :8, :, 2] += 127
        one, other = self(list(pictures))
        if np.allclose(one, other, atol=1e-6):
            raise self._unfit("gives the same numbers for different pictures")
        return len(one)

    def _forward(self, crops: Sequence[Image]) -> Floats:
        pixels = np.zeros((self._fixed_batch or len(crops), 3, *self._size_px[::-1]), np.float32)
        pixels[: len(crops)] = [self._normalised(crop) for crop in crops]
        (rows,) = self._session.run({self._input: pixels}, list(self._session.outputs)[:1])
        if rows.ndim < 2 or len(rows) != len(pixels) or rows[0].size != max(rows.shape[1:]):
            raise self._unfit(f"gives {rows.shape} for {len(pixels)} pictures, not one row of numbers for each")
        if not 2 <= rows[0].size <= MAX_WIDTH:
            raise self._unfit(f"gives {rows[0].size} numbers for a picture, not 2 to {MAX_WIDTH}")
        if not np.isfinite(rows[: len(crops)]).all():
            raise self._unfit("gives numbers that are not finite")
        return rows.reshape(len(pixels), -1)[: len(crops)]

    def _normalised(self, crop: Image) -> Floats:
        shrinks = crop.shape[0] > self._size_px[1]
        resized = cv2.resize(crop, self._size_px, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
        pixels = (resized[..., ::-1] - np.array(IMAGENET_MEAN_RGB)) / IMAGENET_STD_RGB
        return np.asarray(pixels.transpose(2, 0, 1), np.float32)

    def _unfit(self, cause: str) -> ModelError:
        return ModelError(f"{self._session.path}: {cause}; set reid_model to an ONNX re-identification model")
