"""The speed benchmark's bookkeeping. Nothing here is timed."""

import pkgutil

import pytest

from benchmarks.speed import targets
from benchmarks.speed.floor import STAGES
from benchmarks.speed.run import Run


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path, seed=0, quick=True)


def test_a_failing_case_keeps_the_others(run, capsys):
    with run.table("Title", "Caption"):
        run.measure("first", "Python", lambda: {"MB": 500, "ms": 1234.5})
        run.measure("first", "HTTP", lambda: 1 / 0)
        run.measure("second", "HTTP", lambda: {"ms": 2.5})
    printed = capsys.readouterr().out
    assert "|  | Python ms | HTTP ms | Python MB |" in printed
    assert "| first | 1,234 | failed | 500 |\n| second |  | 2.5 |  |" in printed
    assert run.failures == ["first (HTTP)"]


@pytest.mark.parametrize(
    ("gridpp_ms", "split_ms", "verdict"),
    [
        (9000, 3000, "30 | met"),
        (9000, 2000, "20 | **missed**"),
        (1000, 3000, "10 | **missed**"),
        (float("nan"), 3000, " | not measured"),
    ],
)
def test_the_fastest_peer_decides(run, capsys, gridpp_ms, split_ms, verdict):
    times_ms = {
        "Nordic grid": 100,
        "gridpp, a thread a core": gridpp_ms,
        "PyKrige, a process a core": split_ms,
        "PyKrige, one process": 6000,
    }
    run.figures = {row: {"Python ms": ms} for row, ms in times_ms.items()}
    targets.report(run)
    line = f"on every core, over nordrain in process | at least 30 | {verdict} |"
    assert line in capsys.readouterr().out


@pytest.mark.parametrize("name", STAGES.values())
def test_each_profiled_stage_exists(name):
    assert callable(pkgutil.resolve_name(name))
