"""What a run of pieces tells about itself: how large one person is, and how much one person's colours vary."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from survidx.vision.blobs import STRIPES
from survidx.vision.boxes import Size
from survidx.vision.pieces import Piece

_MIN_UPRIGHT = 5
_COLOUR_FLOOR = 0.1  # the least spread assumed, in square roots of a level
_PRIOR_SIGHTINGS = 30


def bulks(pieces: Sequence[Piece], size: Size) -> dict[Piece, float]:
    """Each piece's area over that of one upright person standing at its place, for a flat ground."""
    rects = {piece: piece.rects() for piece in pieces}
    roots = {piece: np.sqrt([blob.pixels for blob in piece.blobs]) for piece in pieces}
    every, root = np.concatenate(list(rects.values())), np.concatenate(list(roots.values()))
    widths, heights = (every[:, 2:] - every[:, :2]).T
    is_walking = [p.has_travelled and blob.stir > 0.15 and blob.clutter < 0.3 for p in pieces for blob in p.blobs]
    is_upright = (heights > 1.8 * widths) & (every[:, 0] > 0) & (every[:, 2] < size[0]) & is_walking
    if is_upright.sum() < _MIN_UPRIGHT:
        return dict.fromkeys(pieces, 1.0)
    feet, root = every[is_upright, 3], root[is_upright]
    middle, typical = float(np.median(feet)), float(np.median(root))
    terms, line = np.column_stack([np.ones_like(feet), (feet - middle) / size[1]]), np.array([typical, 0.0])
    for _ in range(8):
        weighted = terms.T / (1 + ((root - terms @ line) / (0.15 * typical)) ** 2)
        line = np.linalg.solve(weighted @ terms + np.diag([0, 1e-3]), weighted @ root)

    def bulk(piece: Piece) -> float:
        usual = np.maximum(line[0] + line[1] * (rects[piece][:, 3] - middle) / size[1], 0.3 * typical)
        return float(np.sort(roots[piece] / usual)[len(usual) // 2]) ** 2

    return {piece: bulk(piece) for piece in pieces}


def colours(pieces: Sequence[Piece]) -> dict[Piece, NDArray[np.float64]]:
    """Each piece's mean colours, whitened by the variation within pieces as in RCA."""
    seen = {piece: np.sqrt([blob.colour.ravel() for blob in piece.blobs], dtype=float) for piece in pieces}
    means = {piece: rows.mean(axis=0) for piece, rows in seen.items()}
    residuals = np.concatenate([rows - means[piece] for piece, rows in seen.items()])
    # Until there is evidence: stripes vary mostly in brightness, and little in hue.
    prior = np.kron(np.eye(STRIPES), np.full((3, 3), 0.8))
    covariance = (residuals.T @ residuals + _PRIOR_SIGHTINGS * prior) / (len(residuals) + _PRIOR_SIGHTINGS)
    variances, axes = np.linalg.eigh(covariance)
    whiten = axes / np.sqrt((variances + _COLOUR_FLOOR**2) * len(variances))
    return {piece: mean @ whiten for piece, mean in means.items()}
