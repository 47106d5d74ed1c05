import tracemalloc
from dataclasses import replace

import pandas as pd
import pytest

from nordrain import InvalidInput, NordrainError
from nordrain.hindcast import Catchments, Maps, hindcast, read_record
from nordrain.neural_process.weights import load_weights
from nordrain.options import AreaOptions, Options

MAPS = Maps((24.8, 60.8, 25.6, 61.3), 10, options=Options(fields=["mean_mm"]))


def interrupt(*arguments, stage="computing", after=2):
    def progress(now, done, total):
        if now == stage and done >= after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hindcast(*arguments, progress=progress)


def test_a_run_that_is_cut_while_writing_computes_nothing_again(model, week, areas, tmp_path):
    run = model, read_record(week), Catchments(areas, [2], AreaOptions(members=2))
    hindcast(*run, tmp_path / "whole.csv")
    interrupt(*run, tmp_path / "cut.csv", stage="writing")
    assert not (tmp_path / "cut.csv").exists()
    computed = []
    hindcast(*run, tmp_path / "cut.csv", compute=lambda _, __, days: computed.extend(days) or [])
    assert computed == []
    assert (tmp_path / "cut.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_another_run_does_not_mix_with_a_half_done_one(model, week, tmp_path, make_weights):
    output, record = tmp_path / "rain.zarr", read_record(week)
    interrupt(model, record, MAPS, output)
    other_model = replace(model, weights=load_weights(make_weights("other")))
    others = {
        "model": (other_model, record, MAPS),
        "input": (model, read_record(week.replace(5.0, 5.1)), MAPS),
        r"resolution_km \(it was 10\)": (model, record, replace(MAPS, resolution_km=5)),
    }
    for difference, run in others.items():
        with pytest.raises(InvalidInput, match=f"differs in {difference}"):
            hindcast(*run, output)

    seen = []
    hindcast(model, record, MAPS, output, progress=lambda *step: seen.append(step))
    assert [done for stage, done, _ in seen if stage == "computing"] == [2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize("name", ["r.zarr/mine", "r.zarr.unfinished/days", "r.zarr.unfinished"])
def test_what_is_not_its_own_is_left_alone(model, week, tmp_path, name):
    mine = tmp_path / name
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    with pytest.raises(InvalidInput, match="choose another name"):
        hindcast(model, read_record(week), MAPS, tmp_path / "r.zarr")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [mine]
    assert mine.read_text() == "mine"


def test_two_runs_do_not_share_an_output(model, week, tmp_path):
    run = model, read_record(week), MAPS, tmp_path / "rain.zarr"

    def start_another(stage, done, total):
        if stage == "computing":
            hindcast(*run)

    with pytest.raises(NordrainError, match="Another hindcast is writing"):
        hindcast(*run, progress=start_another)


def test_memory_does_not_grow_with_the_days(model, week, tmp_path):
    dates = pd.date_range("2024-01-01", periods=8)
    record = read_record(pd.concat(week[:3].assign(date=date) for date in dates))
    held = []

    def measure(stage, done, total):
        if stage == "computing" and done == 1:
            tracemalloc.start()
        held.append(tracemalloc.get_traced_memory()[0])

    maps = Maps((23, 60, 27, 62), options=Options(fields=["mean_mm", "wet_probability"]))
    try:
        hindcast(model, record, maps, tmp_path / "rain.zarr", progress=measure)
    finally:
        tracemalloc.stop()
    day_bytes = 2 * 4 * 220**2
    assert held[-1] > day_bytes > held[-1] - held[-5]
