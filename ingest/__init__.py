"""Data from outside, and the archive that it fills."""
