"""Each experiment from end to end, for two steps a run."""

import datetime as dt
import json
import math

import numpy as np
import pandas as pd
import pytest
import torch
import typer
import xarray as xr
from matplotlib.image import imread
from typer.testing import CliRunner

from ingest.archive import ngcd_days
from nordrain.geography.projection import project_km
from service.cli.experiment import experiment
from trainer.experiments import catalogue
from trainer.experiments.bench import TEST_ESTIMATE, Bench
from trainer.experiments.claims import ablation, autoencoder, diagonalise, regression
from trainer.experiments.results import estimate
from trainer.experiments.tasks import tiles
from trainer.experiments.tasks.gaussian_process import VaryingKernels
from trainer.prepare.stations import build_pack

TINY = 1e-4


@pytest.fixture(autouse=True)
def _few_samples(monkeypatch):
    monkeypatch.setitem(vars(TEST_ESTIMATE), "samples", 4)
    monkeypatch.setattr(ablation, "MEMBERS", 7)


def invoke(line):
    app = typer.Typer()
    app.command()(experiment)
    return CliRunner().invoke(app, line, catch_exceptions=False)


def field(rows=60, columns=120, x_m=0, y_m=0, step_m=1000):
    """Amounts that count the columns, so that a tile shows where it was cut."""
    amount_mm = np.tile(np.arange(columns, dtype="f4"), (rows, 1))
    axes = {"y": y_m - step_m * np.arange(rows), "x": x_m + step_m * np.arange(columns)}
    return xr.DataArray(amount_mm, axes, ("y", "x")).to_dataset(name="precipitation")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("inputs"), np.random.default_rng(0)
    field().to_netcdf(folder / "field.nc")
    stations = pd.DataFrame(random.uniform(0, 1, (50, 3)), columns=["lat", "lon", "elevation_m"])
    amount_mm = pd.DataFrame(
        random.normal(1, 3, (30, 50)).clip(0), pd.date_range("2020", periods=30)
    )
    build_pack(stations + np.array([60, 15, 0]), amount_mm).save(folder / "made-up.safetensors")
    return folder


def summaries(name, bench):
    return [panel.summary() for panel in catalogue.EXPERIMENTS[name].run(bench)]


@pytest.mark.parametrize(
    ("name", "panels", "runs"),
    [("regression", 2, 4), ("likelihoods", 3, 9), ("autoencoder", 4, 12), ("ablation", 4, 7)],
)
def test_each_experiment_trains_and_scores(inputs, tmp_path, monkeypatch, name, panels, runs):
    monkeypatch.setattr(regression, "SOURCES", {"EQ": regression.SOURCES["EQ"]})
    bench = Bench(tmp_path, TINY, packs=inputs)
    found = summaries(name, bench)
    assert (len(found), len(bench.runs)) == (panels, runs)
    for panel in found:
        for row in (panel["scores"] | panel["differences"]).values():
            assert -math.inf < row["low"] <= row["value"] <= row["high"] < math.inf


def test_the_command_writes_figures_and_plots_and_trains_only_once(inputs, tmp_path):
    line = f"rainfall --scale {TINY} --field {inputs}/field.nc --out {tmp_path}"
    assert "paper -1.52" in invoke(line).stdout
    figures = json.loads((tmp_path / "figures.json").read_text())
    assert figures["format_version"] == 1
    assert figures["panels"][1]["intervals_over"] == "2 tiles"
    assert all(imread(tmp_path / name).std() > 0 for name in ("scores.png", "curves.png"))
    assert "from step 0" not in invoke(line).stderr
    assert json.loads((tmp_path / "figures.json").read_text()) == figures


def test_the_diagonalised_run_shares_its_first_half_with_the_control(tmp_path, monkeypatch):
    monkeypatch.setattr(diagonalise, "SEEDS", 2)
    bench = Bench(tmp_path, 4 / diagonalise.STEPS)
    assert summaries("diagonalise", bench)[0]["intervals_over"] == "2 seeds"
    control, forced, other_seed, _ = (
        [row["score"] for row in loop.progress.curves] for loop in bench.runs.values()
    )
    assert control[:2] == forced[:2] != other_seed[:2]
    assert control[2] != forced[2]


def test_the_autoencoder_holds_its_functions_for_its_schedule():
    drawn = []

    def source(count):
        drawn.append(VaryingKernels(10)(count))
        return drawn[-1]

    model = autoencoder.MODELS["latent"](autoencoder.MlpNetwork(width=8, latent_channels=2))
    loss_at = autoencoder.resampling(model, source, steps_per_draw=3, seed=0)
    assert len({loss_at(step).item() for step in range(7)}) == 7
    assert len(drawn) == 3
    assert not torch.equal(drawn[0].targets.y, drawn[1].targets.y)


def test_the_archive_gives_its_tile_once_it_has_every_day(tmp_path, monkeypatch):
    dates = [dt.date(2018, 1, day) for day in (1, 2, 3)]
    monkeypatch.setattr(tiles, "DATES", dates)
    x_m, y_m = 1000 * project_km(*tiles.CENTRE_LAT_LON).reshape(2).round()
    day = field(100, 100, x_m - 39_500, y_m + 49_500)
    for date in dates:
        assert tiles.archive_tiles(tmp_path) is None
        ngcd_days(tmp_path).publish(
            date, day, {"method": "type_2", "version": "26.03", "provisional": False}
        )
    found = tiles.archive_tiles(tmp_path)
    assert found.shape == (3, 30, 30)
    assert found[0, 0].tolist() == list(range(10, 70, 2))
    targets = tiles.as_tasks(found).targets
    torch.testing.assert_close(targets.y, targets.x[..., 0] + 9)


@pytest.mark.parametrize(
    ("dataset", "cause"),
    [
        (field(step_m=2500), "not 1,000 m apart"),
        (field(rows=30), "fewer than two tiles"),
        (field().where(lambda each: each.precipitation != 70), "fewer than two tiles"),
        (field().assign(other=lambda each: each.precipitation), "has 2 variables"),
    ],
)
def test_a_field_that_will_not_do_is_refused(tmp_path, dataset, cause):
    dataset.to_netcdf(tmp_path / "field.nc")
    assert cause in invoke(f"rainfall --field {tmp_path}/field.nc --out {tmp_path}").stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("regresion", "Choose from regression"),
        ("regression --scale 0", "above 0"),
        ("regression --scale nan", "above 0"),
        ("regression --quick --scale 2", "not both"),
        ("rainfall", "nordrain ingest ngcd --start 2018-01-01"),
        ("rainfall --field absent.nc", "cannot be read"),
        ("ablation", "no pack of gauges"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, monkeypatch, line, cause):
    monkeypatch.chdir(tmp_path)
    result = invoke(line)
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert cause in result.stderr


def test_the_list_gives_each_name_and_claim():
    lines = invoke("--list").stdout.splitlines()
    assert [line.split()[0] for line in lines] == list(catalogue.EXPERIMENTS)
    assert "Thesis 3.3" in lines[0]


def test_an_interval_is_students():
    found = estimate(torch.tensor([1.0, 2, 3, 4, 5]))
    assert (found.low, found.value, found.high) == pytest.approx((1.037, 3, 4.963), abs=1e-3)
