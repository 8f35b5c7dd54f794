"""Print how well the scores keep their word on sites made of public pictures, for clips and for photos.

python scripts/score_chances.py DATA CACHE [--save]

Each source's sites are scored with weights fitted to the other sources' only. `--save` stores those fitted to all.
"""

import argparse
import json
import pickle
from pathlib import Path

import numpy as np
from ablation import print_row, training_set_of
from scipy.special import expit
from scoring.chances import ask, figures, fit_weights
from scoring.sites import FOLDERS, make_site, recipes

from survidx.model.fit import fit
from survidx.model.record import Model
from survidx.search.evidence import WEIGHTS_FILE
from survidx.search.photos import read_photos

BINS = (0, 0.05, 0.2, 0.5, 0.7, 0.9, 1)
KINDS = {
    "All": lambda recipe, asked: True,
    "Up to 12 people": lambda recipe, asked: recipe.people <= 12,
    "100 people or more": lambda recipe, asked: recipe.people >= 100,
    "One camera": lambda recipe, asked: recipe.cameras == 1,
    "Regulars, 10 clips or more": lambda recipe, asked: asked.true_count >= 10,
    "Regulars, and callers who come once": lambda recipe, asked: recipe.lone == 1,
    **{source: lambda recipe, asked, source=source: recipe.source == source for source in FOLDERS},
}


def learned(data, cache, recipe):
    """A site's model, each row's person, and its photos as read, with theirs."""
    if not (file := cache / f"{recipe.seed}.pickle").exists():
        clips, photos = make_site(data, recipe)
        model = fit(training_set_of(clips))
        readings = [(read_photos(model, photo.crops, None), photo.person) for photo in photos]
        person = np.array([clip.person for clip in clips])
        file.write_bytes(pickle.dumps((model.to_arrays(), model.describer_id, person, readings)))
    arrays, describer_id, person, readings = pickle.loads(file.read_bytes())
    return Model.from_arrays(arrays, describer_id), person, readings


def print_figures(scored):
    print_row("Sites", "Queries", *figures([(a, odds) for _, a, odds in scored]))
    print_row(*["---"] * 6)
    for kind, holds in KINDS.items():
        both = [[(a, odds) for r, a, odds in scored if holds(r, a) and a.is_photo == photo] for photo in (False, True)]
        cells = zip(*(figures(own).values() for own in both), strict=True)
        print_row(
            kind,
            " / ".join(str(len(own)) for own in both),
            *(f"{a:.2f} / {b:.2f}".replace("nan", "-") for a, b in cells),
        )


def print_reliability(scored):
    print_row("Score", *(f"to {edge}" for edge in BINS[1:]))
    print_row(*["---"] * len(BINS))
    for name, is_photo in ("Clips", False), ("Photos", True):
        own = [(a.is_right, expit(odds)) for _, a, odds in scored if a.is_photo == is_photo]
        is_right, chances = map(np.concatenate, zip(*own, strict=True))
        bins = np.digitize(chances, BINS[1:-1])
        print_row(name, *(f"{is_right[bins == n].mean():.2f} of {np.sum(bins == n)}" for n in range(len(BINS) - 1)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="laid out as docs/methods/accuracy.md says")
    parser.add_argument("cache", type=Path, help="keeps the sites' models; empty it when describing or fitting changes")
    parser.add_argument("--save", action="store_true", help="store the weights in the package")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)

    queries = []
    for recipe in recipes():
        names, asked = ask(*learned(arguments.data, arguments.cache, recipe))
        queries += [(recipe, one) for one in asked]
    without = {source: fit_weights([a for r, a in queries if r.source != source]) for source in FOLDERS}
    scored = [(recipe, asked, asked.terms @ without[recipe.source]) for recipe, asked in queries]
    print("Clips / photos\n")
    print_figures(scored)
    print()
    print_reliability(scored)
    if arguments.save:
        weights = fit_weights([asked for _, asked in queries]).round(2).tolist()
        WEIGHTS_FILE.write_text(json.dumps(dict(zip(names, weights, strict=True)), indent=2) + "\n")


if __name__ == "__main__":
    main()
