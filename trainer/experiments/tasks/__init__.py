"""The papers' tasks. Settings marked "ours" are those that a paper leaves out."""
