"""The providers' own downloads, in small files with their layouts."""

import datetime as dt
import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nordrain import InvalidInput, Limits, TooLarge, read_gauges
from nordrain.providers import PROVIDERS
from nordrain.providers.days import DAY, Span
from nordrain.providers.downloads import read_download_series, read_downloads
from standins.feeds import fmi_document, frost_row
from standins.workbooks import workbook

D = dt.date(2025, 12, 3)

SMHI_CSV = """\ufeff\ufeffStationsnamn;Stationsnummer;Stationsnät
Åby;7;SMHIs stationsnät

Parameternamn;Beskrivning;Enhet
Nederbördsmängd;summa 1 dygn, 1 gång/dygn, kl 06;millimeter

Tidsperiod (fr.o.m);Tidsperiod (t.o.m);Höjd (meter över havet);Latitud;Longitud
2001-01-01 00:00:00;2025-12-03 23:59:59;10.0;59.5;18.0
2025-12-04 00:00:00;2026-01-01 00:00:00;20.0;59.75;18.0

Från Datum Tid (UTC);Till Datum Tid (UTC);Representativt dygn;Nederbördsmängd;Kvalitet;;Tidsutsnitt:
2025-12-02 06:00:01;2025-12-03 06:00:00;2025-12-02;1.5;G;;A note
2025-12-03 06:00:01;2025-12-04 06:00:00;2025-12-03;9.0;Y
2025-12-04 06:00:01;2025-12-05 06:00:00;2025-12-04;99.0;R
"""
SEKLIMA = """Navn;Stasjon;Tid(norsk normaltid);Snødybde;Nedbør (døgn)
Fjell;SN2;03.12.2025;40;4,5
Fjell;SN2;04.12.2025;41;-
Data er gyldig per 05.12.2025 (CC BY 4.0), Meteorologisk institutt (MET);;;;
"""
OWN = b"id,lat,lon,rr\nmine,63,20,6\n"


def encode(document):
    return json.dumps(document).encode()


def smhi_json(station="8", parameter="5", lat=57):
    position = {"from": 0, "to": 2e12, "height": 43, "latitude": lat, "longitude": 18}
    about = {"parameter": {"key": parameter}, "station": {"key": station}, "position": [position]}
    return encode(about | {"value": [{"ref": "2025-12-02", "value": "1.5", "quality": "G"}]})


def fmi_simple(*values):
    members = "".join(
        f"<member><BsWfsElement><Location><Point><pos>64.5 26.5 </pos></Point></Location>"
        f"<Time>2025-12-02T00:00:00Z</Time><ParameterName>{name}</ParameterName>"
        f"<ParameterValue>{value}</ParameterValue></BsWfsElement></member>"
        for name, value in values
    )
    return f'<FeatureCollection xmlns="urn:wfs">{members}</FeatureCollection>'.encode()


FMI_PAIRS = fmi_document([(100, "61 25", [("2025-12-02", "-1.0"), ("2025-12-03", "7")])]).encode()
FROST = encode({"data": [frost_row("SN1:0", D, 3.5), frost_row("SN1:0", D + DAY, 8)]})
FROST_SOURCES = encode(
    {
        "data": [
            {"id": "SN1", "name": "BY", "masl": 94, "geometry": {"coordinates": [10, 60]}},
            {"id": "SN2", "name": "FJELL", "masl": 930, "geometry": {"coordinates": [9, 62]}},
        ]
    }
)
DOWNLOADS = [SMHI_CSV.encode(), smhi_json(), FMI_PAIRS, fmi_simple(("tday", 9), ("rrday", 2))]
DOWNLOADS += [FROST, SEKLIMA.encode(), FROST_SOURCES]


def by_id(gauges):
    rows = gauges.rows
    used = zip(rows.ids, rows.lat, rows.amount_mm, rows.gauge, strict=True)
    return {id: (lat, amount_mm) for id, lat, amount_mm, gauge in used if gauge >= 0}


def test_every_layout_gives_the_day_that_ends_on_the_date():
    gauges = read_downloads([*DOWNLOADS, OWN], date=D)
    assert by_id(gauges) == {
        "7": (59.5, 1.5),
        "8": (57, 1.5),
        "100": (61, 0),
        "64.5N 26.5E": (64.5, 2),
        "SN1": (60, 3.5),
        "SN2": (62, 4.5),
        "mine": (63, 6),
    }
    assert set(gauges.credits) == {PROVIDERS[name].credit for name in ("smhi", "fmi", "frost")}
    assert [line.split(",")[0] for line in gauges.warnings] == [
        f"{title} names a day by its start" for title in ("SMHI", "FMI")
    ]
    backwards = read_downloads([OWN, *DOWNLOADS[::-1]], date=D)
    np.testing.assert_array_equal(gauges.xy_km, backwards.xy_km)


def test_a_series_has_the_same_days():
    series = read_download_series(DOWNLOADS)
    assert series.dates == [D, D + DAY, D + 2 * DAY]
    assert by_id(series.gauges(D)) == by_id(read_downloads(DOWNLOADS, date=D))
    assert by_id(series.gauges(D + DAY)) == {"7": (59.75, 9), "100": (61, 7), "SN1": (60, 8)}
    assert (len(series.credits), len(series.warnings), series.gauges(D).warnings) == (3, 2, ())
    assert read_download_series(FMI_PAIRS, span=Span(D, D)).dates == [D]


def test_a_plain_file_reads_as_it_does_alone():
    content = OWN + b"twin,63,20,2\ngap,64,20,\n"
    plain, same = read_gauges(content), read_downloads(content)
    assert (same.warnings, same.credits, by_id(same)) == (plain.warnings, (), by_id(plain))
    with pytest.raises(InvalidInput, match=r"^No usable gauge") as refusal:
        read_downloads(b"lat,lon,rr\n60,10,\n")
    assert refusal.value.faults[0].row == 2
    assert len(read_downloads(b"lat,lon,rr\n", allow_empty=True)) == 0


def test_the_only_day_needs_no_date_and_several_do():
    assert read_downloads([smhi_json(), OWN]).date == D
    for date in (None, D - DAY):
        with pytest.raises(InvalidInput, match=r"2025-12-03 to 2025-12-05.* SMHI names a day"):
            read_downloads([SMHI_CSV.encode(), OWN], date=date)


def test_what_a_day_lacks_is_listed_and_not_credited():
    dated = b"date,lat,lon,rr\n2025-12-01,60,10,1\n"
    files = [("a.csv", SMHI_CSV.encode()), ("b.xml", FMI_PAIRS), dated, OWN]
    gauges = read_downloads(files, date=D + 2 * DAY)
    assert (len(gauges), gauges.credits) == (1, ())
    assert gauges.warnings == (
        "b.xml: The file has no readings for 2025-12-05.",
        "file 3: The file has no readings for 2025-12-05.",
        "SMHI: a reading (id '7') is left out: SMHI rejects 99.0 mm.",
    )


def test_overlapping_downloads_give_a_reading_once():
    gauges = read_downloads([SMHI_CSV.encode(), smhi_json("7", lat=59.5)], date=D)
    assert (len(gauges.rows), len(gauges.warnings)) == (1, 1)


def test_a_fault_names_its_file(tmp_path):
    (path := tmp_path / "own.csv").write_bytes(OWN + b"bad,60,10,wet\n")
    with pytest.raises(InvalidInput, match=r"^own.csv: line 3 ") as refusal:
        read_downloads([smhi_json(), path])
    assert refusal.value.faults[0].row == 3
    assert len(read_downloads([smhi_json(), path], on_invalid="drop")) == 2
    assert len(read_downloads((str(path), OWN))) == 1  # a name beside bytes is not opened


@pytest.mark.parametrize(
    "content",
    [
        SMHI_CSV.lstrip("\ufeff").replace("\n", ";;\r\n").replace(".5", ",5").encode("cp1252"),
        SMHI_CSV.replace(";", "\t").encode("utf-16"),
        workbook([line.split(";") for line in SMHI_CSV.lstrip("\ufeff").splitlines()]),
    ],
    ids=["csv", "tabs", "xlsx"],
)
def test_smhi_as_a_spreadsheet_saves_it(content):
    assert by_id(read_downloads(content, date=D)) == {"7": (59.5, 1.5)}


def test_seklima_in_english_as_a_workbook():
    header = ["Name", "Station", "Time(norwegian mean time)", "Precipitation (24 hours)"]
    content = workbook([header, ["Fjell", "SN2", "03.12.2025", 4.5], ["Data valid per today"]])
    gauges = read_downloads(content, stations=FROST_SOURCES)
    assert (by_id(gauges), gauges.date, gauges.warnings) == ({"SN2": (62, 4.5)}, D, ())
    assert gauges.credits == (PROVIDERS["frost"].credit,)


@pytest.mark.parametrize(
    "stations",
    [
        FROST_SOURCES,
        b"id,lat,lon,moh\nSN2,62,9,930\nSN2,62,9,930\nSN3,,,\n",
        b"Navn;Breddegrad;Lengdegrad;moh\nFJELL;62,0;9,0;930\n",
        b"id,lat,lon,moh,valid_from\nSN2,62,9,930,3.12.2025\nSN2,61,9,5,1.1.2000\n",
        b"id,lat,lon,moh,from,to\nSN2,62,9,930,,2025-12-03\nSN2,61,9,5,2025-12-04,\n",
        workbook([["Stations"], ["id", "lat", "lon", "moh"], ["SN2", 62, "9,0", 930]]),
        pd.DataFrame({"id": ["SN2"], "lat": [62], "lon": [9], "elevation_m": [930]}),
        [{"id": "SN2", "lat": 62, "lon": 9, "elevation_m": 930}],
    ],
    ids=["frost", "ids", "names", "from", "from and to", "xlsx", "frame", "records"],
)
def test_stations_supply_the_position_on_the_date(stations):
    gauges = read_downloads(SEKLIMA.encode(), stations=stations, date=D)
    assert (by_id(gauges), gauges.elevation_m.tolist()) == ({"SN2": (62, 4.5)}, [930])


def test_one_workbook_may_hold_both_stations_and_readings():
    content = workbook([["id", "lat", "lon"], ["a", 60, 10]], [["id", "rr"], ["a", 2]])
    assert by_id(read_downloads(content, stations=content)) == {"a": (60, 2)}


def test_an_earlier_place_does_not_stand_in_for_an_unknown_one():
    stations = b"id,lat,lon,from\na,60,10,2001-01-01\na,,,2020-01-01\n"
    gauges = read_downloads(b"id,rr\na,1\n", stations=stations, date=D, allow_empty=True)
    assert gauges.warnings == ("line 2 (id 'a') is left out: lat is missing.",)


def test_names_match_however_their_accents_are_stored():
    stations = "name,lat,lon,start\nA\u030as,60,10,1931\n".encode()
    assert by_id(read_downloads("name,rr\nÅS,1\n".encode(), stations=stations)) == {"ÅS": (60, 1)}


def test_stations_place_ordinary_rows_but_move_none():
    gauges = read_downloads(b"name,lat,lon,rr\nby,,,1\nfjell,65,12,2\n", stations=FROST_SOURCES)
    assert by_id(gauges) == {"by": (60, 1), "fjell": (65, 2)}


@pytest.mark.parametrize(
    ("stations", "words"),
    [
        (None, "have no coordinates.* give `stations`"),
        (b"id,lat,lon\nSN1,60,10\n", r"line 2 \(id 'By'\): it is not among the stations"),
        (b"id,lat,lon\nBy,60,10\nBy,61,10\n", "several positions at once"),
        (b"id,name,lat,lon\n1,By,60,10\n2,By,61,10\n", "several stations have this name"),
        (b"id,lat,lon,from\nBy,60,10,2001-01-01\nBy,61,10,2002-01-01\n", "has moved"),
        (b"id,lat,lon,from\nBy,60,10,spring\nBy,61,10,\n", "In the stations: line 2 .*not a date"),
        (b"id,lat,lon\nBy,10,60\n", "In the stations: .*swapped"),
        (b"lat,lon\n60,10\n", "no column named id or name"),
        (FROST, "holds readings"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_reading_is_never_placed_by_a_guess(stations, words):
    with pytest.raises(InvalidInput, match=words):
        read_downloads(b"station,rr\nBy,1\n", stations=stations)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (FROST.replace(b"P1D", b"P1Y"), r"it holds sum\(precipitation_amount P1Y\)"),
        (FROST.replace(b"PT6H", b"PT18H"), "at PT18H. Ask for"),
        (FROST[:-9], "cut short"),
        (FROST_SOURCES, "no file with readings"),
        (smhi_json(parameter="7"), "parameter is not 5"),
        (
            SMHI_CSV.replace("1 dygn", "1 månad").replace("tivt dygn", "tiv månad").encode(),
            "it holds 'Nederbördsmängd, summa 1 månad",
        ),
        (SMHI_CSV.replace(";2025-12-0", ";12/").encode(), "without a readable station or date"),
        (fmi_simple(("r_1h", 1)), "no daily precipitation"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]>' + FMI_PAIRS, "not FMI's"),
        (SEKLIMA.replace("(døgn)", "(1 t)").encode(), "not in millimetres a day"),
        (SEKLIMA.replace("(døgn)", "(mnd)").encode(), "not in millimetres a day"),
        (b'{"type": "FeatureCollection"}', "is JSON, but not"),
        (b"id,lat,rr\na,60,1\n", "No column for lon"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_data_is_refused_with_the_cause(content, words):
    with pytest.raises(InvalidInput, match=words):
        read_downloads(content, stations=FROST_SOURCES)


def test_limits_hold_for_the_files_together():
    with pytest.raises(TooLarge, match="max_gauges"):
        read_downloads([OWN, smhi_json()], limits=Limits(max_gauges=1))
    with pytest.raises(TooLarge, match="files are too many"):
        read_downloads([OWN] * 5001)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.sampled_from(DOWNLOADS), st.floats(0, 1), st.text(',;"\n<[{-e9', max_size=3))
def test_a_damaged_download_is_read_or_refused(content, share, damage):
    at = int(share * len(content))
    damaged = content[:at] + damage.encode() + content[at + 1 :]
    try:
        gauges = read_downloads([damaged, FROST_SOURCES], date=D)
    except InvalidInput as error:
        assert str(error)
    else:
        assert np.isfinite(gauges.xy_km).all()
        assert (gauges.amount_mm >= 0).all()


@pytest.mark.parametrize("time", [r" \1:\2", r" \1.\2"])
def test_smhi_as_a_norwegian_or_finnish_spreadsheet_saves_it(time):
    saved = re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3.\2.\1", SMHI_CSV)
    saved = re.sub(r" (\d\d):(\d\d):\d\d", time, saved).encode()
    days = (read_downloads(saved, date=date).rows for date in (D, D + DAY))
    assert [(*day.amount_mm, *day.lat) for day in days] == [(1.5, 59.5), (9, 59.75)]


def test_smhi_files_that_were_joined_are_not_taken_for_one_station():
    with pytest.raises(InvalidInput, match="Give each as its own file"):
        read_downloads((SMHI_CSV + SMHI_CSV.replace(";7;", ";8;")).encode(), date=D)


def test_smhi_columns_pasted_into_a_table_keep_their_days():
    header, *rows = SMHI_CSV.splitlines()[-4:]
    table = "\n".join([f"lat;lon;{header}", *(f"60;15;{row}" for row in rows)])
    assert read_downloads(table.encode(), date=D).amount_mm.tolist() == [1.5]


@pytest.mark.parametrize("amount", ["0,1", "1,1", "10,0", "24,1", "1 mm"])
def test_a_first_amount_without_coordinates_is_not_taken_for_a_unit(amount):
    gauges = read_downloads(f"id;rr\nSN1;{amount}\n".encode(), stations=FROST_SOURCES)
    assert gauges.amount_mm.tolist() == [float(amount.replace(",", ".").removesuffix("mm"))]
