"""Print tables of tracking and matching accuracy on real footage.

python scripts/score_footage.py DATA [CASE ...] [--save]
"""

import argparse
import tempfile
from pathlib import Path

from scoring.cases import CASES, measure, read_baselines, write_baselines


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="laid out as docs/methods/accuracy.md says")
    parser.add_argument("cases", nargs="*", help=f"default: all of {', '.join(CASES)}")
    parser.add_argument("--save", action="store_true", help="store the figures as the tests' baselines")
    arguments = parser.parse_intermixed_args()
    if unknown := [case for case in arguments.cases if case not in CASES]:
        parser.error(f"{unknown[0]} is not one of {', '.join(CASES)}")

    measured, columns = {}, []
    for case in arguments.cases or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            figures = measured[case] = measure(case, arguments.data.resolve(), Path(scratch))
        if list(figures) != columns:
            columns = list(figures)
            print(f"\n| case | {' | '.join(columns)} |\n{'| --- ' * (len(columns) + 1)}|")
        print(f"| {case} | {' | '.join(f'{figure:.2f}' for figure in figures.values())} |", flush=True)
    if arguments.save:
        write_baselines(read_baselines() | measured)


if __name__ == "__main__":
    main()
