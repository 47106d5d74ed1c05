import codecs
import csv
import io

import numpy as np
import pandas as pd
import pyogrio.raw
import pyproj
import pytest

from nordrain.formats import FORMATS

write = FORMATS["csv"].write


def reread(dataset):
    return pd.read_csv(io.BytesIO(write(dataset)))


def cells(dataset):
    """The text of each cell, as a spreadsheet meets it."""
    return list(csv.DictReader(io.StringIO(write(dataset).decode("utf-8-sig"), newline="")))


def test_a_grid_has_a_row_for_each_unmasked_cell(make_grid, by_level):
    grid = make_grid()
    table = reread(grid)
    assert len(table) == grid.mean_mm.count() == 33
    row, column = grid.indexes["y"].get_indexer(table.y), grid.indexes["x"].get_indexer(table.x)
    for name, values in by_level(grid).items():
        np.testing.assert_allclose(table[name], values[row, column], rtol=5e-4)
    north_m, east_m = pyproj.Transformer.from_crs(4326, 3035).transform(table.lat, table.lon)
    np.testing.assert_allclose([east_m, north_m], [table.x, table.y], atol=0.1, rtol=0)


def test_a_grid_that_is_all_masked_has_only_a_header(make_grid):
    table = reread(make_grid().where(False))
    assert table.empty and "mean_mm" in table


@pytest.mark.parametrize("maker", ["make_points", "make_areas", "make_check"])
def test_rows_keep_their_order_and_describe_themselves(request, by_level, maker):
    dataset = request.getfixturevalue(maker)()
    table = reread(dataset)
    assert table.columns[0] == "id"
    for name, values in by_level(dataset).items():
        np.testing.assert_allclose(table[name], values, rtol=5e-4)
    for name in ("model", "period_start", "period_end"):
        assert table[name].tolist() == [dataset.attrs[name]] * 3
    for name in ("credits", "warnings"):
        assert table[name][0].split(" | ") == dataset.attrs[name]


def test_a_series_has_a_row_a_day(series, by_level):
    table = reread(series)
    assert table.date.tolist() == ["2025-12-01", "2025-12-02", "2025-12-04"]
    assert table.period_start[0] == "2025-11-30T06:00:00Z"
    assert table.model.tolist() == ["test-1", "test-1", "test-2"]
    assert table.lat.tolist() == [60.25] * 3
    for name, values in by_level(series).items():
        np.testing.assert_allclose(table[name], values, rtol=5e-4)


def test_gdal_reads_the_same_check(make_check, tmp_path):
    check = make_check()
    (tmp_path / "check.csv").write_bytes(write(check))
    about, _, _, columns = pyogrio.raw.read(tmp_path / "check.csv")
    found = {name: column.tolist() for name, column in zip(about["fields"], columns, strict=True)}
    assert found["id"] == ["Sodankylä", "b", ""]
    assert found["lat"] == ["60.123456789", "69.65", ""]
    assert found["precipitation_mm"] == ["123.45", "0", ""]
    assert found["reason"] == check.reason.values.tolist()


def test_excel_is_told_that_the_text_is_utf_8(make_points):
    assert write(make_points()).startswith(codecs.BOM_UTF8 + b"id,")


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\tx", "\rx", " =1", "-1\n=2"])
def test_a_formula_stays_text(make_check, text):
    check = make_check().assign_attrs(model=text, credits=[text], warnings=[text])
    check.id[0] = check.reason[0] = text
    row = cells(check)[0]
    assert {row[name] for name in ("id", "reason", "model", "credits", "warnings")} == {f"'{text}"}


@pytest.mark.parametrize("label", [-7, "-7", "-7.5", "007", "a=1", 'a, "b"\nc', "Tromsø"])
def test_other_ids_are_kept_as_given(make_points, label):
    points = make_points()
    points.id[0] = label
    assert [row["id"] for row in cells(points)] == [str(label), "", "007"]


def test_negative_numbers_stay_numbers(make_points):
    assert b",-3.25,-2.1," in write(make_points())


def test_a_level_asked_for_twice_has_one_column(make_points):
    table = reread(make_points()[["exceedance"]].isel(threshold_mm=[0, 1, 0]))
    assert table.filter(like="exceedance").columns.tolist() == ["exceedance_10", "exceedance_0.1"]


def test_warnings_fit_in_a_cell_of_excel(make_points):
    text = cells(make_points().assign_attrs(warnings=["Row 3 was merged."] * 50_000))[0]["warnings"]
    assert len(text) < 32_767 and text.endswith("ask for json.")


@pytest.mark.filterwarnings("error")
def test_pandas_reads_a_long_table_without_complaint(make_grid):
    assert len(reread(make_grid(200, 200))) == 36_700
