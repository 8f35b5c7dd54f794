"""CPU time and peak memory of the learners on generated vectors, each run in a process of its own."""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from common import pair_f, print_table

from survidx.learning import Constraints, TypicalCut, nearest_neighbours
from survidx.search.people import MAX_CLIPS, group_people

WIDTH = 128


def crowd(clips, people, links):
    """Unit vectors whose variance falls off across the dimensions, who they show, and random cannot-links."""
    random, truth = np.random.default_rng(0), np.arange(clips) % people
    vectors = random.standard_normal((clips, WIDTH), np.float32)
    vectors *= 0.15
    vectors += (random.standard_normal((people, WIDTH), np.float32) * np.arange(1, WIDTH + 1, dtype="f") ** -0.5)[truth]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    pairs = random.integers(clips, size=(links, 2))
    return vectors, truth, Constraints(clips, (), pairs[truth[pairs[:, 0]] != truth[pairs[:, 1]]])


def peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def time_people(method, clips, people, links):
    vectors, truth, constraints = crowd(clips, people, links)
    start = time.process_time()
    labels = group_people(vectors, constraints, method, people)
    return [f"`{method}`", f"{time.process_time() - start:.1f}", peak_mb(), pair_f(truth, labels)]


def time_dendrogram(clips):
    vectors, _, constraints = crowd(clips, clips // 10, clips)
    start = time.process_time()
    neighbours = nearest_neighbours(vectors, 10)
    middle = time.process_time()
    TypicalCut().fit_neighbours(neighbours, constraints)
    seconds, megabytes = [f"{middle - start:.1f}", f"{time.process_time() - middle:.1f}"], peak_mb()
    recall = np.mean([np.isin(np.argsort(-(vectors @ vectors[n]))[1:11], neighbours.indices[n]) for n in range(200)])
    return [f"{clips:,}", *seconds, megabytes, recall]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    people = commands.add_parser("people", help="every method of `survidx people`")
    for option, default in ("--clips", 2000), ("--people", 400), ("--cannot-links", 5000):
        people.add_argument(option, type=int, default=default)
    commands.add_parser("dendrogram", help="neighbours and the Typical cut").add_argument("clips", type=int, nargs="+")
    arguments = parser.parse_args()
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        if arguments.command == "people":
            sizes = arguments.clips, arguments.people, arguments.cannot_links
            rows = [pool.submit(time_people, method, *sizes).result() for method in MAX_CLIPS]
            print_table(["Method", "CPU s", "Peak MB", "Pairwise F"], rows)
        else:
            rows = list(pool.map(time_dendrogram, arguments.clips))
            print_table(["Vectors", "Neighbours, CPU s", "Typical cut, CPU s", "Peak MB", "Neighbours found"], rows)


if __name__ == "__main__":
    main()
