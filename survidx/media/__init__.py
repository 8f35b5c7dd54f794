"""Recorders' files: their names, clocks and pictures."""
