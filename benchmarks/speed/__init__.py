"""Times every feature through each interface. Run `python -m benchmarks.speed --help`."""

import sys
from pathlib import Path

# The tests' stand-ins for the providers serve here too.
sys.path.append(str(Path(__file__).parents[2] / "tests"))
