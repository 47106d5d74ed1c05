"""A day's map as it is kept: each cell's distribution, from which any field can be derived."""
