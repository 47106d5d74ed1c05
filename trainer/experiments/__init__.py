"""The two papers that the service rests on, rebuilt and rerun. docs/papers.md has the results."""
