"""One experiment for each claim. Each file has a `run` that returns its panels."""
