import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pyproj
import pytest
import xarray as xr

from nordrain import InvalidInput
from nordrain.geography.grid import Extent
from nordrain.hindcast import Catchments, Maps, cube, exports, hindcast, read_record
from nordrain.options import AreaOptions, Options

ASKED = {"quantiles": [0.75, 0.25, 0.5], "thresholds_mm": [4], "members": 7, "seed": 3}
MISSING = [False, False, False, True, False, True, False]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["rain.zarr", "rain.nc"])
def test_the_cube_describes_itself_and_has_no_rain_where_it_has_no_gauges(
    model, week, tmp_path, monkeypatch, name
):
    monkeypatch.setattr(cube, "TILE_CELLS", 12)
    maps = Maps(resolution_km=10, options=Options(**ASKED | {"members": 2}))
    summary = hindcast(model, read_record(week), maps, tmp_path / name)
    assert (summary.missing_days, summary.dropped_rows) == (2, 4)
    assert [path.name for path in tmp_path.iterdir()] == [name]

    rain = xr.load_dataset(tmp_path / name, decode_coords="all")
    ends = pd.date_range("2024-01-01T06", periods=7)
    np.testing.assert_array_equal(rain.time_bounds, np.c_[ends - pd.Timedelta(days=1), ends])
    assert pyproj.CRS.from_cf(rain.crs.attrs).to_epsg() == 3035
    assert (rain.model, rain.nordrain_format_version) == (model.version, 1)
    assert (rain.period_start, rain.period_end) == ("2023-12-31T06:00:00Z", "2024-01-07T06:00:00Z")
    assert "Terrain" in rain.credits
    assert rain.mean_mm.isnull().all(["y", "x"]).values.tolist() == MISSING
    assert rain.gauge_count.values.tolist() == [3, 3, 3, 0, 3, 0, 3]
    assert rain.dropped_rows.values.tolist() == [0, 1, 0, 0, 0, 3, 0]
    assert "(id 'negative') is left out" in rain["warnings"].values[1]
    assert "day is missing" in rain["warnings"].values[3]

    alone = model.grid(week, date="2024-01-05", resolution_km=10, **ASKED)
    day = rain.sel(time="2024-01-05T06")
    assert (day.x.values.tolist(), day.y.values.tolist()) == (
        alone.x.values.tolist(),
        alone.y.values.tolist(),
    )
    np.testing.assert_allclose(day.quantiles_mm, alone.quantiles_mm, rtol=1e-3)


@pytest.mark.parametrize(
    "extent", [Extent(5100, 4300, 5000, 4400), Extent(5000, 4300, np.inf, 4400)]
)
def test_an_extent_needs_an_inside(model, week, extent):
    with pytest.raises(InvalidInput, match="west_km < east_km"):
        model.grid(week[:3], bbox=extent)


def test_sums_come_from_the_members_and_cross_the_blocks(model, week, areas, tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "MAX_BLOCK_DAYS", 2)
    catchments = Catchments(areas, [3, 2], AreaOptions(**ASKED))
    hindcast(model, read_record(week), catchments, tmp_path / "rain.nc")
    rain = xr.load_dataset(tmp_path / "rain.nc")
    alone = model.areas(week, areas, date="2024-01-05", **ASKED)
    for name in alone:
        np.testing.assert_array_equal(rain[name].isel(time=4), alone[name])
    assert rain.id.values.tolist() == ["007", "=1+1"]

    members_mm = rain.members_mm.rolling(time=3).sum()
    np.testing.assert_allclose(rain.sum_3d_members_mm, members_mm, rtol=1e-5)
    np.testing.assert_allclose(rain.sum_3d_mean_mm, rain.mean_mm.rolling(time=3).sum(), rtol=1e-5)
    third = members_mm.isel(time=2).values
    # The quartiles of seven members are the sixth, the second and the fourth.
    np.testing.assert_allclose(
        rain.sum_3d_quantiles_mm.isel(time=2), np.sort(third, axis=0)[[5, 1, 3]], rtol=1e-5
    )
    np.testing.assert_allclose(rain.sum_3d_exceedance[0, :, 2], (third > 4).mean(0), rtol=1e-5)
    for name in ("mean_mm", "quantiles_mm", "exceedance", "members_mm"):
        known = rain[f"sum_2d_{name}"].notnull().values.reshape(-1, 7)
        assert (known == [False, True, True, False, False, False, False]).all()


def test_every_format_holds_the_same_series(model, week, areas, tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "MAX_BLOCK_DAYS", 4)
    options = AreaOptions(**ASKED, fields=["quantiles_mm"])
    for suffix in (".zarr", ".csv", ".parquet"):
        hindcast(model, read_record(week), Catchments(areas, [2], options), tmp_path / f"r{suffix}")
    rain, parquet = xr.load_dataset(tmp_path / "r.zarr"), pd.read_parquet(tmp_path / "r.parquet")
    csv = pd.read_csv(tmp_path / "r.csv", dtype={"id": str})
    assert [name for name in rain if "_mm" in name and "quantiles" not in name] == []
    for name in ("quantiles_mm", "sum_2d_quantiles_mm"):
        np.testing.assert_array_equal(parquet[f"{name}_0.25"], rain[name][1].T.values.ravel())
        np.testing.assert_allclose(csv[f"{name}_0.25"], parquet[f"{name}_0.25"], rtol=1e-3)
    assert parquet.id.tolist() == ["007", "=1+1"] * 7
    assert csv.id.tolist() == ["007", "'=1+1"] * 7
    assert csv.date.tolist() == parquet.date.astype(str).tolist()
    assert csv.loc[2, ["date", "period_start"]].tolist() == ["2024-01-02", "2024-01-01T06:00:00Z"]
    assert "'negative'" in csv.warnings[2] and "'negative'" in parquet.warnings[2]
    assert csv.credits.str.contains("Terrain").tolist() == [True] + [False] * 13
    assert pq.read_schema(tmp_path / "r.parquet").metadata[b"model"].decode() == model.version


@pytest.mark.parametrize("lengths", [[1], [0], [2.5], [367]])
def test_a_sum_needs_a_whole_number_of_days(areas, lengths):
    with pytest.raises(InvalidInput, match="whole numbers from 2 to 366"):
        Catchments(areas, lengths)
