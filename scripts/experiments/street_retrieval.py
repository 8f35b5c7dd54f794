"""Figure 7 of the first paper: retrieving single images of people by their 125-bin colour histograms."""

import csv

import av
import cv2
import numpy as np
from common import panels, parser_for, print_table, purity_curve, save
from scipy.spatial.distance import cdist

from survidx.learning import RCA, Constraints, TypicalCut, Whitening

RANKS, QUERY_EVERY = 200, 5
CLIP_FRAMES = 35  # the paper's mean
SHRINKAGE = 0.01


def histograms(video, boxes):
    """Five bins for each of L*, a* and b*, over the whole box."""
    rows = np.zeros((len(boxes), 5**3))
    with av.open(video) as container:
        for number, frame in enumerate(container.decode(video=0), 1):
            lab = cv2.cvtColor(frame.to_ndarray(format="bgr24"), cv2.COLOR_BGR2Lab)
            for row in np.flatnonzero(boxes[:, 0] == number):
                x, y, width, height = boxes[row, 2:6]
                crop = lab[max(y, 0) : y + height, max(x, 0) : x + width]
                rows[row] = cv2.calcHist([crop], [0, 1, 2], None, [5] * 3, [0, 256] * 3).ravel()
    return rows / rows.sum(axis=1, keepdims=True)


def purity_curves(points, people, clips):
    """For each method. Only images of people who have enough images in other clips are queries."""
    white = Whitening(SHRINKAGE).fit(points).transform(points)
    relevant = RCA(SHRINKAGE).fit(points, clips).transform(points)
    elsewhere = np.bincount(people)[people] - np.bincount(clips)[clips]
    queries = np.flatnonzero(elsewhere > 0)[::QUERY_EVERY]

    def curve(space, tree=None):
        hits = []
        for query, distances in zip(queries, cdist(space[queries], space), strict=True):
            own = clips == clips[query]
            ranked = tree.walk(query, distances.__getitem__, RANKS + own.sum()) if tree else np.argsort(distances)
            hits.append(people[ranked[~own[ranked]][:RANKS]] == people[query])
        return purity_curve(np.array(hits))

    return {
        "Whitened": curve(white),
        "RCA": curve(relevant),
        "Typical cut": curve(white, TypicalCut().fit(white).dendrogram_),
        "Constrained Typical cut": curve(white, TypicalCut().fit(white, Constraints.from_chunklets(clips)).dendrogram_),
    }


def main():
    parser = parser_for(__doc__, "street-retrieval.png")
    parser.add_argument("video")
    parser.add_argument("boxes", help="CSV rows of frame (from 1), track, x, y, width, height, as in MOTChallenge")
    parser.add_argument("people", help="CSV with a header, then rows of track and person")
    arguments = parser.parse_args()
    boxes = np.loadtxt(arguments.boxes, delimiter=",").astype(int)
    with open(arguments.people, newline="") as file:
        person_of = dict(csv.reader(file))
    frames, tracks = boxes[:, :2].T
    people = np.unique([person_of[str(track)] for track in tracks], return_inverse=True)[1]
    pieces = np.unique(tracks * len(boxes) + frames // CLIP_FRAMES, return_inverse=True)[1]
    points = histograms(arguments.video, boxes)

    figure, (plots,) = panels(2)
    for plot, clips, kind in zip(
        plots, (pieces, tracks), (f"clips of {CLIP_FRAMES} frames", "whole tracks"), strict=True
    ):
        title, curves = f"{len(set(clips))} {kind}", purity_curves(points, people, clips)
        for name, curve in curves.items():
            plot.plot(range(1, RANKS + 1), curve, label=name)
        plot.set(title=title, xlabel="Images retrieved", ylabel="Share that show the same person", ylim=(0, 1))
        print_table([title, 1, 50, 200], [[name, *curve[[0, 49, 199]]] for name, curve in curves.items()])
    plots[0].legend(fontsize="small", loc="lower left")
    save(figure, arguments.out)


if __name__ == "__main__":
    main()
