"""Where things are: the projection, the output grid, terrain and land."""
