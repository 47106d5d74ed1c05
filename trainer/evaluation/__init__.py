"""Scores at held-out gauges, beside kriging and inverse distance. See docs/evaluation.md."""
