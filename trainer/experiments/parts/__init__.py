"""What the papers' models are composed of, beyond the parts of the served model."""
