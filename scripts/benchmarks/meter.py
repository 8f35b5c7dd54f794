"""Time and memory of whole commands."""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

# A child inherits its parent's peak memory, so a small process stands between. Workers are killed rather than
# waited for, so their peaks are read from /proc while they run.
WATCH = """
import glob, os, re, subprocess, sys, threading, time
started = time.perf_counter()
process, peak_kb = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL), [0]
def watch():
    while True:
        time.sleep(0.2)
        try:
            for listing in glob.glob(f"/proc/{process.pid}/task/*/children"):
                for child in open(listing).read().split():
                    peak_kb.extend(map(int, re.findall(r"VmHWM:\\s*(\\d+)", open(f"/proc/{child}/status").read())))
        except OSError:
            pass
threading.Thread(target=watch, daemon=True).start()
_, status, usage = os.wait4(process.pid, 0)
print(time.perf_counter() - started, usage.ru_maxrss / 1024, max(peak_kb) / 1024)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    wall_s: float
    peak_mb: float
    worker_peak_mb: float


def cost(*words: object) -> Cost:
    done = subprocess.run([sys.executable, "-c", WATCH, *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{words} failed: {done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def survidx_cost(index: Path, *words: object) -> Cost:
    return cost(sys.executable, "-m", "survidx", *words, "--index", index)


def size_bytes(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())
