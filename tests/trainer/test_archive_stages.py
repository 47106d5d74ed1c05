"""Training on an operator's archive: NGCD, its normals and the gauge feeds, all simulated here."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr

from ingest.archive import ngcd_days
from ingest.feeds import ingest_gauges
from nordrain import Downscaler, assets
from nordrain.distributions import BernoulliGamma
from nordrain.geography.projection import unproject
from nordrain.neural_process.model import ModelConfig
from nordrain.neural_process.normals import SHAPE
from nordrain.neural_process.weights import load_weights, save_weights
from nordrain.providers.days import last_ended
from standins.feeds import running_feeds
from trainer.config import PackConfig, TrainConfig, load_config
from trainer.packs import Pack, save_normals
from trainer.prepare.archive import RESERVED_DAYS, pack_archive
from trainer.prepare.ngcd import pack_ngcd
from trainer.run import train
from trainer.start import with_normals

X_KM, Y_KM = np.arange(5052.5, 5150, 5), np.arange(4497.5, 4400, -5)
XY_KM = np.stack(np.meshgrid(X_KM, Y_KM), -1)


def pattern(month):
    """Wet and dry patches that no terrain explains, and that swap over in July."""
    waves = 2 * np.sin(XY_KM[..., 0] / 9) * np.cos(XY_KM[..., 1] / 7)
    return np.exp(waves if month < 7 else -waves)


def ngcd(first, last):
    random = np.random.default_rng(first.toordinal())
    for date in pd.date_range(first, last).date:
        amount_mm = (random.gamma(2, 2) * pattern(date.month)).astype("f4")
        yield date, xr.DataArray(amount_mm, {"y": Y_KM * 1000, "x": X_KM * 1000}, ("y", "x"))


@pytest.fixture(scope="module")
def ten_years():
    return pack_ngcd(ngcd(dt.date(2001, 1, 1), dt.date(2010, 12, 31)))


def test_normals_are_each_months_mean_in_place(ten_years):
    _, normals_mm = ten_years
    rows, columns = ((Y_KM - 3410) // 5).astype(int), ((X_KM - 4000) // 5).astype(int)
    for month in (1, 8):
        got_mm = normals_mm[month - 1].numpy()[np.ix_(rows, columns)]
        np.testing.assert_allclose(got_mm, 4 * pattern(month), rtol=0.12)
    assert normals_mm.isfinite().sum() == 12 * pattern(1).size


def test_less_than_ten_years_gives_no_normals():
    assert pack_ngcd(ngcd(dt.date(2001, 1, 1), dt.date(2010, 11, 30)))[1] is None


def test_adding_normals_changes_nothing_until_training(tmp_path):
    shipped = load_weights(assets.MODEL)
    save_weights(tmp_path / "m", with_normals(shipped.model, torch.rand(SHAPE)), shipped.provenance)
    gauges = pd.DataFrame({"lat": [60, 60.3], "lon": 12.0, "precipitation_mm": [2.0, 7.0]})
    before, after = (
        Downscaler.load(path).grid(gauges, date="2025-03-01").mean_mm
        for path in (None, tmp_path / "m")
    )
    np.testing.assert_allclose(after, before, rtol=1e-3)


def test_normals_bring_a_gain_on_later_days(ten_years, tmp_path):
    pack, normals_mm = ten_years
    pack.save(tmp_path / "ngcd.safetensors")
    save_normals(tmp_path / "normals.safetensors", normals_mm)
    config = TrainConfig(
        "normals",
        out=str(tmp_path),
        model=ModelConfig(["gauges"], channels=[16, 16], up_blocks=[1]),
        steps=220,
        device="cpu",
        crop_km=192,
        cpu_learning_rate=0.01,
        background_share=0,
        real_share=1,
        packs=[PackConfig("ngcd", 1, "Simulated")],
        packs_folder=str(tmp_path),
        normals=True,
        validations=1,
        validation_steps=1,
    )
    downscaler = Downscaler.load(train(config))
    assert downscaler.weights.provenance.trained_days == [["2001-01-01", "2010-12-31"]]

    lat, lon = unproject(XY_KM.reshape(-1, 2))
    crps_mm = {"dated": 0, "undated": 0}
    for date, field in ngcd(dt.date(2015, 6, 26), dt.date(2015, 7, 5)):
        day = pd.DataFrame({"lat": lat, "lon": lon, "precipitation_mm": field.values.ravel()})
        for name, given in {"dated": date, "undated": None}.items():  # no date, no normals
            answer = downscaler.points(day[::37], day[1::3], date=given)
            parameters = answer[["wet_probability", "gamma_shape", "gamma_scale_mm"]].values()
            marginal = BernoulliGamma(*(torch.tensor(values.values) for values in parameters))
            truth_mm = torch.tensor(day.precipitation_mm[1::3].to_numpy())
            crps_mm[name] += marginal.crps_mm(truth_mm).mean()
    assert crps_mm["dated"] < 0.8 * crps_mm["undated"]


def test_the_archive_config_trains_on_all_but_the_newest_gauge_days(tmp_path):
    end = last_ended(dt.datetime.now(dt.UTC))
    start = end - dt.timedelta(RESERVED_DAYS + 2)
    with running_feeds() as standin:
        ingest_gauges(tmp_path, start, end, feeds=standin.feeds)
    edition = {"method": "type_2", "version": "26.03", "provisional": False}
    for date, field in ngcd(dt.date(1975, 1, 1), dt.date(1975, 1, 2)):
        ngcd_days(tmp_path).publish(date, field.to_dataset(name="precipitation"), edition)

    lines = pack_archive(tmp_path, tmp_path / "packs")
    assert "needs 10 years of NGCD" in lines[-1]
    feeds = Pack.load(tmp_path / "packs/feeds.safetensors", torch.device("cpu"))
    assert feeds.amount_mm.isfinite().sum(1).min() > 30

    small = {"steps": 1, "crop_km": 128, "validation_steps": 1, "device": "cpu"}
    config = load_config("archive", packs_folder=tmp_path / "packs", out=tmp_path / "run", **small)
    provenance = load_weights(train(config)).provenance
    assert ["1975-01-01", "1975-01-02"] in provenance.trained_days
    assert provenance.trained_days[-1] == [str(start), str(start + dt.timedelta(2))]
    assert any("NGCD" in credit for credit in provenance.credits)
