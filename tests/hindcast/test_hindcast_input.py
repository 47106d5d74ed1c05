import datetime as dt

import numpy as np
import pandas as pd
import pytest

from nordrain import Gauges, InvalidInput, TooLarge
from nordrain.hindcast import long_tables, read_record
from nordrain.hindcast.survey import survey

SECOND = dt.date(2024, 1, 2)
SMHI = """Stationsnamn;Stationsnummer;Stationsnät
Somewhere;7;SMHIs stationsnät

Parameternamn;Beskrivning;Enhet
Nederbördsmängd;summa 1 dygn, 1 gång/dygn, kl 06;millimeter

Tidsperiod (fr.o.m);Tidsperiod (t.o.m);Höjd (meter över havet);Latitud (decimalgrader);Longitud (decimalgrader)
1990-01-01 00:00:00;2030-01-01 00:00:00;10.0;59.5;18.0

Från Datum Tid (UTC);Till Datum Tid (UTC);Representativt dygn;Nederbördsmängd;Kvalitet
2024-01-01 06:00:01;2024-01-02 06:00:00;2024-01-01;9.5;G
"""  # noqa: E501


@pytest.fixture
def tiny_pieces(monkeypatch):
    monkeypatch.setattr(long_tables, "PIECE_BYTES", 150)
    monkeypatch.setattr(long_tables, "PIECE_ROWS", 4)


def readings(record):
    days = (record.day(date).gauges for date in record.span)
    return [np.c_[gauges.xy_km, gauges.amount_mm].tolist() for gauges in days]


def test_a_day_is_what_the_reader_of_one_day_gives(week, week_file):
    record = read_record(week_file)
    gauges, alone = (
        record.day(SECOND).gauges,
        Gauges.from_table(week, date=SECOND, on_invalid="drop"),
    )
    assert str(record.span) == "2024-01-01 to 2024-01-07"
    assert (gauges.date, gauges.amount_mm.tolist()) == (SECOND, alone.amount_mm.tolist())
    assert [len(day) for day in readings(record)] == [3, 3, 3, 0, 3, 0, 3]


@pytest.mark.parametrize(
    "save",
    [
        lambda table: table,
        lambda table: table.sort_values("id").set_index(["date", "id"]),
        lambda table: table.to_parquet(),
        lambda table: table.assign(date=pd.to_datetime(table.date).dt.date).to_parquet(),
        lambda table: table.assign(date=pd.to_datetime(table.date)).set_index("date").to_parquet(),
        lambda table: table.to_csv(index=False).encode("utf-16"),
        lambda table: table.assign(remark="two\nlines").to_csv(index=False).encode(),
        lambda table: (
            "Nedbør\r\n\r\n"
            + table.assign(date=pd.to_datetime(table.date)).to_csv(
                index=False, sep=";", decimal=",", date_format="%d.%m.%Y", lineterminator="\r\n"
            )
        ).encode("cp1252"),
    ],
)
def test_a_table_read_in_pieces_is_the_same(week, week_file, request, save):
    whole = readings(read_record(week_file))
    request.getfixturevalue("tiny_pieces")
    assert readings(read_record(save(week))) == whole


def test_a_long_table_takes_a_byte_for_each_cell_and_keeps_its_line_numbers(week_file, tiny_pieces):
    with week_file.open("a") as file:
        file.write("soon,late,61,25,1\n2024-01-03,shifted,61,25,1,5\n")
    table = long_tables.read_long(week_file, 100)
    assert {column.codes.itemsize for column in table.columns.values()} == {1}
    record = read_record(week_file)
    assert record.day(SECOND).gauges.warnings[0].startswith("line 20 (id 'negative') is left out")
    assert record.warnings[0].startswith("line 21 (id 'late') is left out: date is 'soon'")
    assert "line 22 (id 'shifted')" in record.day(dt.date(2024, 1, 3)).gauges.warnings[0]


def test_stations_place_the_rows_of_parquet(week):
    stations = week.groupby("id")[["lat", "lon"]].first()
    record = read_record(week.drop(columns=["lat", "lon"]).to_parquet(), stations=stations)
    assert readings(record) == readings(read_record(week))


def test_dates_that_name_the_start_move_tables_but_not_downloads(week):
    record = read_record(week, SMHI.encode(), dates_name="start")
    gauges = record.day(SECOND).gauges
    first = week[week.date == "2024-01-01"].precipitation_mm
    assert str(record.span) == "2024-01-02 to 2024-01-08"
    assert sorted(gauges.amount_mm) == sorted([*first, 9.5])
    assert "SMHI" in gauges.credits[0]


@pytest.mark.parametrize("save", ["to_parquet", "to_csv"])
@pytest.mark.parametrize("date", ["0224-01-02", "9999-12-31"])
def test_a_row_with_an_impossible_year_is_dropped_and_listed(week, save, date):
    week.loc[week.id == "negative", "date"] = date
    content = getattr(week, save)(index=False)
    record = read_record(content.encode() if save == "to_csv" else content, dates_name="start")
    assert str(record.span) == "2024-01-02 to 2024-01-08"
    assert f"(id 'negative') is left out: its date, {date}, is outside" in record.warnings[0]


def test_files_of_one_name_are_all_used(week):
    files = [("t.parquet", rows.to_parquet()) for _, rows in week.groupby("id")]
    assert readings(read_record(*files)) == readings(read_record(week))


def test_the_background_is_used_only_if_asked_for(week):
    table = week.assign(background_mm=2.5)
    assert read_record(table).day(SECOND).background is None
    background = read_record(table, with_background=True).day(SECOND).background
    assert background.amount_mm.tolist() == [2.5] * 4


@pytest.mark.parametrize(
    ("change", "choices", "message"),
    [
        (lambda t: t.drop(columns="date"), {}, "no date column"),
        (lambda t: t.drop(columns=["lat", "lon"]), {}, "give `stations`"),
        (lambda t: t.assign(date="soon"), {}, "No row has a usable date"),
        (lambda t: t.assign(precipitation_mm=-3), {}, "No day of .* has a usable gauge"),
        (lambda t: t.replace("2024-01-01", "1824-01-01"), {}, "mistyped date"),
        (lambda t: t.replace("2024-01-02", "2024-01-01 12:00"), {}, "^2024-01-01: .*another time"),
        (lambda t: t.to_parquet()[:-9], {}, "cut short"),
        (lambda t: t[:0].to_parquet(), {}, "no rows"),
        (lambda t: t.to_parquet(), {"max_rows": 10}, "limit of 10 rows"),
        (lambda t: t, {"start": dt.date(2025, 1, 1)}, "readings are from 2024-01-01 to 2024-01-07"),
        (lambda t: t, {"start": SECOND, "end": dt.date(2024, 1, 1)}, "Swap them"),
        (lambda t: SMHI.encode(), {"end": dt.date(2000, 1, 1)}, "No reading is dated .*2000-01-01"),
        (lambda t: t, {"with_background": True}, "no column background_mm"),
    ],
)
def test_bad_input_is_refused_with_its_cure(week, change, choices, message):
    with pytest.raises((InvalidInput, TooLarge), match=message):
        record = read_record(change(week), **choices)
        survey(record, record.span)
