"""Versions of trained models: publish, promote, roll back."""
