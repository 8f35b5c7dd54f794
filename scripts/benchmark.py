"""Measure speed, memory and disk. Run it on a quiet Linux machine: figures are ratios taken in one run.

python scripts/benchmark.py                   everything
python scripts/benchmark.py ingest --dvr-scan --busy busy.mp4 --quiet quiet.mp4
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import clips, filters, footage, million, watch

BENCHMARKS = {
    "ingest": footage.ingest,
    "cores": footage.cores,
    "scan": footage.scan,
    "clips": clips.tenfold,
    "million": million.million,
    "soak": watch.soak,
    "filters": filters.filters,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}")
    parser.add_argument("--busy", type=Path, help="1080p footage with people always in view; default: rendered")
    parser.add_argument("--quiet", type=Path, help="1080p footage that is nearly always empty; default: rendered")
    parser.add_argument("--dvr-scan", action="store_true", help="install DVR-Scan apart, and time it too")
    parser.add_argument("--neural", action="store_true", help="time one `ingest --neural` too")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the numbers of clips and files")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    for name in options.names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch:
            for line in BENCHMARKS[name](Path(scratch), options):
                print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
