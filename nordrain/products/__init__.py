"""Answers built on the model: the rain over areas, and the check of each gauge."""
