"""The table that FMI's website gives, in files with its layout."""

import csv
import datetime as dt
import io

import pandas as pd
import pytest

from nordrain import Gauges, InvalidInput, read_gauges
from nordrain.providers import PROVIDERS
from nordrain.providers.downloads import read_download_series, read_downloads
from standins.workbooks import workbook

D = dt.date(2025, 12, 3)
FINNISH = "Havaintoasema,Vuosi,Kuukausi,Päivä,Aika [Paikallinen aika],Sademäärä [mm],Ylin [°C]"
SWEDISH = "Observationsstation,År,Månad,Dag,Tid [UTC],Nederbördsmängd [mm],Högsta [°C]"
ENGLISH = "Observation station,Year,Month,Day,Time [UTC],Precipitation amount [mm],Highest [°C]"
DAYS = """Ähtäri Mylly,2025,12,1,02:00,-1,3
Ähtäri Mylly,2025,12,2,02:00,4.5,2
Ähtäri Mylly,2025,12,2,08:00,-,-4
Ähtäri Mylly,2025,12,3,02:00,0,1
Ähtäri Mylly,2025,12,4,02:00,-,1
"""
TABLE = f"{FINNISH}\n{DAYS}"
STATIONS = "Nimi;FMISID;WMO;Lat;Lon;Korkeus;Alkaen\nÄhtäri Mylly;1;2;62,5;24,25;157;1910\n".encode()


def cells(text):
    return [line.split(",") for line in text.splitlines()]


def quoted(text):
    csv.writer(file := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(cells(text))
    return file.getvalue().encode()


SAME_TABLE = {
    "finnish": quoted(TABLE),
    "swedish": quoted(f"{SWEDISH}\n{DAYS}".replace("02:00", "00:00")),
    "english": quoted(f"{ENGLISH}\n{DAYS}".replace("02:00", "00:00")),
    "saved again": TABLE.translate(str.maketrans(",.:", ";,.")).encode("cp1252"),
    "other order": "\n".join(",".join(row[::-1]) for row in cells(TABLE)).encode(),
    "joined": quoted(TABLE) * 2,
    "xlsx": workbook([["Notes"]], [["Title"], *cells(TABLE)]),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_days_are_named_by_their_end_and_codes_are_read(name):
    series = read_download_series(SAME_TABLE[name], stations=STATIONS)
    assert {day.day: series.gauges(day).amount_mm.tolist() for day in series.dates} == {
        2: [0],
        3: [4.5],
        4: [0],
        5: [],
    }
    gauges = read_downloads(SAME_TABLE[name], stations=STATIONS, date=D)
    assert (gauges.rows.lat.tolist(), gauges.elevation_m.tolist()) == ([62.5], [157])
    assert gauges.credits == (PROVIDERS["fmi"].credit,)
    assert [line[:28] for line in gauges.warnings] == ["FMI names a day by its start"]


def test_coordinates_may_be_added_as_columns():
    placed = f"lat,lon,{FINNISH}\n62.5,24.25,{DAYS.splitlines()[1]}\n".encode()
    gauges = read_downloads(placed)
    assert (gauges.date, gauges.amount_mm.tolist()) == (D, [4.5])
    # Read as an ordinary table, it would be a day early.
    with pytest.raises(InvalidInput, match="from FMI's website"):
        read_gauges(placed)
    with pytest.raises(InvalidInput, match="from FMI's website"):
        Gauges.from_table(pd.read_csv(io.BytesIO(placed)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TABLE.replace("12,3,02:00", "12,2,02:10"), "sums over hours or minutes"),
        (TABLE.replace("Sademäärä", "Tunnin sademäärä"), "no daily precipitation"),
        ("Havaintoasema,Vuosi,Kuukausi,Kuukauden sadesumma [mm]\nA,2025,1,50", "no daily"),
        ("Vuosi,Kk,Pv,Klo,Aikavyöhyke,Sademäärä (mm)\n2025,12,2,00:00,UTC,3", "older kind"),
    ],
    ids=["minutes", "hours", "months", "older"],
)
def test_other_tables_are_refused_with_what_to_download(text, words):
    with pytest.raises(InvalidInput, match=f"{words}.*Daily observations"):
        read_downloads(quoted(text), stations=STATIONS, date=D)


def test_without_stations_the_refusal_asks_for_them():
    with pytest.raises(InvalidInput, match="give `stations`"):
        read_downloads(quoted(TABLE), date=D)
