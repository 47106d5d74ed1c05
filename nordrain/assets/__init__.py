"""Data that ships inside the package. NOTICE credits its sources."""

from pathlib import Path

FOLDER = Path(__file__).parent
MODEL = FOLDER / "model.safetensors"
EXAMPLE_GAUGES = FOLDER / "example_simulated.csv"
