import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs/library.md"


def test_the_example_in_the_docs_runs():
    names = {}
    exec(re.search(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)[1], names)
    assert names["points"].members_mm.shape == (20, 2)
    assert names["grid"].period_end == "2025-12-03T06:00:00Z"
