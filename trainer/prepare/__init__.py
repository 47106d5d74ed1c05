"""Making packs. Unlike the training loop, this needs all of nordrain's dependencies."""
