"""Print how well the scores keep their word on sites made of public pictures, for clips and for photos.

python scripts/score_chances.py DATA CACHE [--save]

Each source's sites are scored with weights fitted to the other sources' only. `--save` stores those fitted to all.
"""

import argparse
import json
import pickle
from pathlib import Path
from unittest.mock import patch

import numpy as np
from ablation import print_row, training_set_of
from scipy.special import expit
from scoring.chances import MATCHES, REGULAR_CLIPS, figures, fit_weights, regular_figures, trials
from scoring.regulars import SCENES, Haunt, haunts, make_haunt
from scoring.sites import FOLDERS, make_site, recipes

from survidx.model.fit import fit
from survidx.model.record import Model
from survidx.search.evidence import WEIGHTS, WEIGHTS_FILE
from survidx.search.photos import read_photos

BINS = (0, 0.05, 0.2, 0.5, 0.7, 0.9, 1)
KINDS = {
    "All": lambda recipe, asked: True,
    "Up to 12 people": lambda recipe, asked: recipe.people <= 12,
    "100 people or more": lambda recipe, asked: recipe.people >= 100,
    "One camera": lambda recipe, asked: recipe.cameras == 1,
    "Regulars, 10 clips or more": lambda recipe, asked: asked.is_right.sum() >= REGULAR_CLIPS,
    "Regulars, and callers who come once": lambda recipe, asked: recipe.lone == 1,
    **{source: lambda recipe, asked, source=source: recipe.source == source for source in FOLDERS},
}
HAUNT_KINDS = {
    "Videos": lambda haunt, asked: haunt.source in SCENES,
    **{
        source: lambda haunt, asked, source=source: haunt.source == source and not haunt.alike
        for source in ("ward", "market", "two-cameras", "rendered")
    },
    "Dark clothes, no regular": lambda haunt, asked: haunt.alike and haunt.source != "rendered",
    "Rendered uniforms, some seen together": lambda haunt, asked: haunt.alike and haunt.together,
    "Rendered uniforms, never together": lambda haunt, asked: (
        haunt.alike and haunt.source == "rendered" and not haunt.together
    ),
}


def learned(data, cache, recipe):
    """A site's model, each row's person, its photos as read, with theirs, and its number of old clips."""
    if not (file := cache / f"{recipe.seed}.pickle").exists():
        site = (make_haunt if isinstance(recipe, Haunt) else make_site)(data, recipe)
        model = fit(training_set_of(site.clips, cannot_links=site.cannot_links))
        readings = [(read_photos(model, photo.crops, None), photo.person) for photo in site.photos]
        person = np.array([clip.person for clip in site.clips])
        file.write_bytes(pickle.dumps((model.to_arrays(), model.describer_id, person, readings, site.old_count)))
    arrays, describer_id, *rest = pickle.loads(file.read_bytes())
    return Model.from_arrays(arrays, describer_id), *rest


def fitted(asked, without=None):
    """The weights from all real sources but one."""
    examples = {question: [] for question in WEIGHTS}
    for recipe, trial in asked:
        if recipe.source not in (without, "rendered"):
            for question, own in trial.examples.items():
                # Pairs that learn from regulars' repeated pictures do worse on all other sites.
                examples[question] += [] if question == "pair" and isinstance(recipe, Haunt) else own
    return {question: fit_weights(own) for question, own in examples.items()}


def print_figures(scored, kinds, figures_of):
    print_row("Sites", "Queries", *figures_of([one for _, one in scored]))
    print_row(*["---"] * 6)
    for kind, holds in kinds.items():
        both = [[one for r, one in scored if holds(r, one) and one.is_photo == photo] for photo in (False, True)]
        cells = zip(*(figures_of(own).values() for own in both), strict=True)
        print_row(
            kind,
            " / ".join(str(len(own)) for own in both),
            *(f"{a:.2f} / {b:.2f}".replace("nan", "-") for a, b in cells),
        )
    print()


def print_reliability(scored):
    print_row("Score", *(f"to {edge}" for edge in BINS[1:]))
    print_row(*["---"] * len(BINS))
    for name, is_photo in ("Clips", False), ("Photos", True):
        own = [(one.is_right[:MATCHES], expit(one.odds[:MATCHES])) for _, one in scored if one.is_photo == is_photo]
        is_right, chances = map(np.concatenate, zip(*own, strict=True))
        bins = np.digitize(chances, BINS[1:-1])
        print_row(name, *(f"{is_right[bins == n].mean():.2f} of {np.sum(bins == n)}" for n in range(len(BINS) - 1)))
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="laid out as docs/methods/accuracy.md says")
    parser.add_argument("cache", type=Path, help="keeps the sites' models; empty it when describing or fitting changes")
    parser.add_argument("--save", action="store_true", help="store the weights in the package")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)

    asked, scored = [], []
    for recipe in *recipes(), *haunts():
        asked += [(recipe, trial) for trial in trials(*learned(arguments.data, arguments.cache, recipe))]
    for source in dict.fromkeys(recipe.source for recipe, _ in asked):
        with patch.dict(WEIGHTS, fitted(asked, without=source)):
            scored += [(recipe, trial.scored()) for recipe, trial in asked if recipe.source == source]
    plain = [(recipe, one) for recipe, one in scored if not isinstance(recipe, Haunt)]
    print("Clips / photos\n")
    print_figures(plain, KINDS, figures)
    print_reliability(plain)
    print_figures([(r, one) for r, one in scored if isinstance(r, Haunt)], HAUNT_KINDS, regular_figures)
    if arguments.save:
        WEIGHTS_FILE.write_text(json.dumps(fitted(asked), indent=2) + "\n")


if __name__ == "__main__":
    main()
