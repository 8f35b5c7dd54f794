"""Answers from a published index: rankings, filters and groups of people."""
