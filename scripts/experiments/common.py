"""What the experiments share: simulated teachers, scores and output."""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from survidx.learning import Constraints

FACES_HELP = "an .npz file with `images`, (n, height, width), and `subject`, (n,)"


def parser_for(description, picture):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--out", type=Path, default=Path("docs/figures") / picture, help="the picture to write")
    return parser


def load_faces(path):
    with np.load(path) as faces:
        return faces["images"].reshape(len(faces["images"]), -1) / 255, faces["subject"]


def ask_teachers(truth, shown):
    """Each teacher sorts the points shown to them into groups, and nobody compares two teachers' groups."""
    return tell(truth, np.array([pair for points in shown for pair in combinations(points, 2)], int).reshape(-1, 2))


def tell(truth, pairs):
    same = truth[pairs[:, 0]] == truth[pairs[:, 1]]
    return Constraints(len(truth), pairs[same], pairs[~same])


def purity_curve(hits):
    """From (queries, ranks) booleans, the mean share of right answers among the first 1, 2, 3... neighbours."""
    return hits.mean(axis=0).cumsum() / np.arange(1, hits.shape[1] + 1)


def pair_scores(truth, labels):
    """Of the pairs put together, the share that belong together; and of those that belong, the share put together."""
    table = np.zeros((truth.max() + 1, labels.max() + 1))
    np.add.at(table, (truth, labels), 1)
    right, claimed, wanted = ((sizes * (sizes - 1)).sum() for sizes in (table, table.sum(axis=0), table.sum(axis=1)))
    return right / max(claimed, 1), right / max(wanted, 1)


def pair_f(truth, labels):
    precision, recall = pair_scores(truth, labels)
    return 2 * precision * recall / (precision + recall or 1)


def panels(columns, rows=1, size=(4.2, 3.4)):
    figure = Figure(figsize=(columns * size[0], rows * size[1]), dpi=100, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def save(figure, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
    Image.open(path).convert("RGB").quantize(128).save(path, optimize=True)


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print()
