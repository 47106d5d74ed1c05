"""Every kind of input gives the same days."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

from nordrain.errors import InvalidInput
from trainer.evaluation.days import archive_source, table_source


def read(source):
    warnings = []
    return list(source.days(warnings.append)), [*source.warnings, *warnings]


@pytest.fixture
def table(simulate):
    return simulate(3, 14)


@pytest.fixture
def as_csv(tmp_path):
    def save(table, **options):
        table.to_csv(tmp_path / "days.csv", index=False)
        return table_source(tmp_path / "days.csv", **options)

    return save


def test_all_inputs_agree(table, as_csv, archive, tmp_path):
    nordic = table.assign(date=[f"{date:%d.%m.%Y}" for date in table.date]).iloc[::-1]
    nordic = nordic.rename(columns={"date": "Dato", "precipitation_mm": "Nedbør (mm)"})
    nordic.to_csv(tmp_path / "nordic.csv", sep=";", decimal=",", index=False, encoding="cp1252")
    table.to_parquet(tmp_path / "days.parquet")
    stations = table.rename(columns={"id": "station"})
    stations[["station", "lat", "lon"]][:14].to_csv(tmp_path / "stations.csv", index=False)
    stations.drop(columns=["lat", "lon"]).to_parquet(tmp_path / "observations.parquet")
    archive(table)

    expected, _ = read(as_csv(table))
    assert [day.date for day in expected] == sorted(set(table.date))
    assert sum(day.gauges.amount_mm.sum() for day in expected) == pytest.approx(
        table.precipitation_mm.sum()
    )
    others = [table_source(tmp_path / name) for name in ("nordic.csv", "days.parquet", ".")]
    for source in [*others, archive_source(tmp_path / "data")]:
        for day, same in zip(read(source)[0], expected, strict=True):
            assert day.date == same.date
            np.testing.assert_array_equal(day.gauges.amount_mm, same.gauges.amount_mm)
            np.testing.assert_allclose(day.gauges.xy_km, same.gauges.xy_km)


def test_one_date_settles_whether_the_day_or_the_month_comes_first(simulate, as_csv):
    table = simulate(2, 12, dt.date(2025, 3, 12))
    days, _ = read(as_csv(table.assign(date=[f"{date:%m/%d/%Y}" for date in table.date])))
    assert [day.date for day in days] == [dt.date(2025, 3, 12), dt.date(2025, 3, 13)]


def test_twins_and_thin_days_are_left_out(table, as_csv):
    twins = table[:14].assign(lat=table.lat[:14] + 0.004)
    days, warnings = read(as_csv(pd.concat([table[:-5], twins])))
    assert [len(day.gauges) for day in days] == [14, 14]
    assert warnings == ["2025-02-28 is not scored: it has fewer than 10 gauges."]


def test_the_background_is_used_only_when_asked(table, as_csv):
    table.loc[13:27, "background_mm"] = np.nan
    assert [day.background for day in read(as_csv(table))[0]] == [None] * 3
    days, warnings = read(as_csv(table, background=True))
    assert [len(day.background) for day in days] == [13, 14]
    assert sorted(days[0].background.amount_mm) == sorted(table.background_mm[:13])
    assert warnings == ["2025-02-27 is not scored: it has no background."]


@pytest.mark.parametrize(
    ("column", "cell"), [("precipitation_mm", -9), ("date", "soon"), ("background_mm", "wet")]
)
def test_a_bad_row_is_named_or_dropped(table, as_csv, column, cell):
    table = table.astype(object)
    table.loc[20, column] = cell
    with pytest.raises(InvalidInput, match=f"line 22 .*: {column} is"):
        read(as_csv(table, background=True))
    days, (warning,) = read(as_csv(table, background=True, on_invalid="drop"))
    assert len(days) == 3 and "line 22" in warning and f"{column} is" in warning


def test_days_are_spread_evenly(simulate, as_csv):
    source = as_csv(simulate(9, 1))
    assert source.spread(3).dates == source.dates[::4]
    assert source.spread(50).dates == source.dates
