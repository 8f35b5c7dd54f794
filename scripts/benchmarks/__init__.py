"""The parts of scripts/benchmark.py. Each yields lines of figures."""
