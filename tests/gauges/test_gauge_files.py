"""Gauge files as people save them."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nordrain import InvalidInput, Limits, TooLarge
from nordrain.gauges import read_background, read_gauges, read_points
from nordrain.geography.projection import project_km

DATA = Path(__file__).parents[3] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")

HEADER = "id,lat,lon,elevation_m,precipitation_mm"
PLAIN = f"{HEADER}\n007,60.125,5.5,1200,3.2\nÅs,61.5,24.75,80,0\n"
NORDIC = PLAIN.replace(",", ";").replace(".", ",")

SAME_TABLE = {
    "plain": PLAIN,
    "decimal commas": NORDIC,
    "tabs": PLAIN.replace(",", "\t"),
    "quoted decimal commas": PLAIN.replace("3.2", '"3,2"'),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "titles": "sep=;\nRain, by station; December\n\n" + NORDIC,
    "blank rows": PLAIN.replace("\n", "\n\n,,,,\n"),
    "spaces": PLAIN.replace(",", " , "),
    "trailing separators": PLAIN.replace("0\n", "0,\n").replace("3.2", "3.2,"),
    "joined files": PLAIN.replace("Ås", f"\ufeff{HEADER}\nÅs"),
    "units row": PLAIN.replace("\n", "\n,deg,deg,m,mm\n", 1),
    "units in cells": PLAIN.replace("3.2", "3.2 mm").replace("60.125", "60.125°N"),
    "grouped thousands": NORDIC.replace("1200", "1\u00a0200"),
    "both marks": NORDIC.replace("1200", "1.200,0"),
    "upper case": PLAIN.replace(HEADER, HEADER.upper()),
    "english": PLAIN.replace(HEADER, "Station ID,Latitude (°N),lng,Altitude [m],Rain in mm"),
    "norwegian": PLAIN.replace(HEADER, "Stasjon,Breddegrad,Lengdegrad,Høyde (moh),Nedbør (døgn)"),
    "swedish": PLAIN.replace(HEADER, "Namn,Latitud,Longitud,Höjd (m ö.h.),nederbörd 24 h"),
    "finnish": PLAIN.replace(HEADER, "ASEMA,LEVEYSASTE,PITUUSASTE,KORKEUS,SADEMÄÄRÄ"),
    "norwegian words": PLAIN.replace(HEADER, "Sted,Bredde,Lengde,moh,Nedbør siste døgn (mm)"),
    "swedish words": PLAIN.replace(HEADER, "Mätstation,Lat,Long,möh,Regnmängd senaste dygnet"),
    "finnish words": PLAIN.replace(HEADER, "Paikka,Leveys,Pituus,Korkeus mpy,Vuorokauden sadanta"),
    "compass letters": NORDIC.replace("60,125;5,5", "N 60,125;5,5° Ø").replace("75", "75 I"),
    "minutes and seconds": NORDIC.replace("60,125;5,5", "60°07'30\"N;5° 30,0' E"),
    "heights in words": NORDIC.replace("1200", "1200 moh").replace("80", "80 m ö.h."),
    "a trace": NORDIC.replace(";0\n", ";<0,1\n"),
    "extra columns": PLAIN.replace("\n", ",x,9\n").replace("x,9", "rr_flag,precip_in", 1),
}


def assert_is_the_plain_table(gauges):
    assert gauges.ids.tolist() == ["007", "Ås"]
    assert gauges.amount_mm.tolist() == [3.2, 0]
    assert gauges.elevation_m.tolist() == [1200, 80]
    np.testing.assert_array_equal(gauges.xy_km, project_km([60.125, 61.5], [5.5, 24.75]))


@pytest.mark.parametrize("name", SAME_TABLE)
def test_layouts(name):
    gauges = read_gauges(SAME_TABLE[name].encode())
    assert_is_the_plain_table(gauges)
    assert gauges.warnings == ()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("header", ["nedbør", "SADEMÄÄRÄ", "rr"])
@pytest.mark.parametrize("name", ["Ås", "Ähtäri", "BODØ", "Åre \u2013 Väst"])
@pytest.mark.parametrize("rows", [1, 200])
def test_encodings(encoding, header, name, rows):
    data = (f"{header};id;lat;lon\n" + f"3,2;{name};60,1;10,2\n" * rows).encode(encoding)
    gauges = read_gauges(data)
    assert gauges.ids.tolist() == [name]
    assert gauges.amount_mm == pytest.approx([3.2])


def test_a_path_is_read_and_a_wrong_one_is_named(tmp_path):
    path = tmp_path / "gauges.csv"
    with pytest.raises(InvalidInput, match="Cannot read"):
        read_gauges(path)
    path.write_bytes(PLAIN.encode())
    assert_is_the_plain_table(read_gauges(str(path)))


@pytest.mark.parametrize(
    "row",
    [
        "x,62,10,5,",
        "x,62,10,5,NA",
        "x,62,10,5,-",
        "x,62,10",
        "Source: our own gauges",
        "# checked, twice",
        "Mean,,,640,1.6",
        "Mean,60.8,15.1,640,1.6",
        "Snitt,60.8125,15.125,640,1.6",
        "Maks,61.5,24.75,1200,3.2",
        "Gj.snitt,-,-,640,1.6",
        "Medelvärde:,,,640,1.6",
        "Total,121.6,30.25,1280,3.2",
        "Maks,,,1200,3.2",
        "x,62,10,5,#SAKNAS!",
        "x,62,10,5,mangler",
    ],
)
def test_rows_without_a_reading_are_listed_by_line(row):
    gauges = read_gauges(f"Title\n\n{PLAIN}{row}\n".encode())
    assert_is_the_plain_table(gauges)
    (warning,) = gauges.warnings
    assert warning.startswith("line 6 (id ")


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("x,62,10,5,NaN", "'NaN', not a number"),
        ("x,62,10,5,1e999", "not a finite number"),
        ("x,62,10,5,true", "not a number"),
        ("x,62,10,5,1_0", "not a number"),
        ("x,62,10,5,\u22121", "Finnish"),
        ("x,62,10,5,0.4 in", "millimetres"),
        ("x,62°75',10,5,1", "decimal degrees"),
        ("x,62 E,10,5,1", "decimal degrees"),
        ("x,62,10,5,<1", "millimetres"),
        ("x,62,10 W,5,1", "negative in the west"),
        ("x,62,10,5,3,2", "more cells than headers"),
        ("x,62,10,5,5,", "more cells than headers"),
        ('x,62,10,"1,234",1', "could be 1234 or 1.234"),
        ('"x,62,10,5,1\ny,63,10,5,1', "quote"),
    ],
)
def test_a_bad_row_is_named_by_its_line(row, words):
    data = PLAIN.replace("007", '"two\nlines"') + f"\n{row}\n"
    with pytest.raises(InvalidInput, match=words) as error:
        read_gauges(data.encode())
    assert error.value.faults[0].row == 6
    assert str(error.value).startswith("line 6")


def test_three_decimals_are_read_with_the_files_own_mark():
    assert read_gauges(b"lat;lon;rr\n60,1;10,2;1,234").amount_mm.tolist() == [1.234]
    assert read_gauges(b"lat;lon;rr\n60.1;10.2;1.234").amount_mm.tolist() == [1.234]
    with pytest.raises(InvalidInput, match="could be 1200"):
        read_gauges(NORDIC.replace("1200", "1.200").encode())


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b" \n", "empty"),
        (b"", "empty"),
        (b"lat,lon,rr\n", "No usable gauge"),
        (b"60,10,3\n", "no header"),
        (b"lat lon rr\n60 10 3\n", "commas, semicolons or tabs"),
        (b"lat,lon,temperature\n60,10,3\n", "No column for precipitation_mm .*'temperature'"),
        (b"lat,lon,rr,precip\n60,10,3,4\n", "Both 'rr' and 'precip'"),
        (b"lat,lat,lon,rr\n60,61,10,3\n", "Both 'lat' and 'lat'"),
        (b"lat,lon,precip (in)\n60,10,3\n", "not in millimetres"),
        (b"lat,lon,rr [0.1 mm]\n60,10,3\n", "not in millimetres"),
        (b"lat,lon,rain mm/h\n60,10,3\n", "not in millimetres"),
        (b"lat,lon,rain\ndeg,deg,inches\n60,10,3\n", "not in millimetres"),
        (b"lat,lon,rain\ndeg,deg,0.1 mm\n60,10,3\n", "not in millimetres"),
        (b"Nord,Ost,rr\n6615000,262000,3\n", "not in UTM"),
        (b"lat,lon,rr,elevation_ft\n60,10,3,90\n", "not in metres"),
        (b"lat,lon,rr\n60;10;3\n", "not a number"),
        (b"PK\x03\x04\x14\x00", r"\.xlsx"),
        (b'{"data": []}', "JSON"),
        (PLAIN.encode("utf-16-le"), "UTF-8"),
        (b"x" * 30_000, "line 1 is over"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(data, words):
    with pytest.raises(InvalidInput, match=words):
        read_gauges(data)


def test_reading_stops_at_the_limit():
    assert len(read_gauges(PLAIN.encode(), limits=Limits(max_gauges=2))) == 2
    with pytest.raises(TooLarge, match="limit is 1"):
        read_gauges(f'{PLAIN}"never reached'.encode(), limits=Limits(max_gauges=1))


def test_a_gauge_file_serves_as_points():
    points = read_points(NORDIC.encode())
    assert (points.lat.tolist(), points.ids.tolist()) == ([60.125, 61.5], ["007", "Ås"])


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.integers(0, len(PLAIN)), st.binary(max_size=6) | st.text(',;"\r\n.-e9').map(str.encode))
def test_a_damaged_file_is_read_or_refused(position, damage):
    data = PLAIN.encode()
    try:
        gauges = read_gauges(data[:position] + damage + data[position:])
    except InvalidInput as error:
        assert str(error)
    else:
        assert np.isfinite(gauges.xy_km).all()
        assert (gauges.amount_mm >= 0).all()


@needs_data
def test_every_row_of_a_real_day_is_used_or_listed():
    paths = list((DATA / "days").glob("*.csv"))
    assert paths
    for path in paths:
        gauges = read_gauges(path)
        assert len(gauges) + len(gauges.warnings) == len(path.read_bytes().splitlines()) - 1


@needs_data
def test_the_providers_downloads_are_refused_not_misread():
    paths = list((DATA / "downloads").iterdir())
    assert paths
    for path in paths:
        with pytest.raises(InvalidInput, match=r"No column for|not a text table"):
            read_gauges(path, on_invalid="drop")


def test_a_bare_decimal_comma_is_caught_before_an_empty_last_column():
    with pytest.raises(InvalidInput, match="line 2: there are more cells"):
        read_gauges(b"lat,lon,rr,note\n60,10,3,2,\n61,10,0,\n")


def test_a_background_is_not_taken_from_the_readings_beside_it():
    assert read_background(b"lat,lon,background_mm\n60,10,2\n").amount_mm.tolist() == [2]
    with pytest.raises(InvalidInput, match="Both 'precipitation_mm' and 'background_mm'"):
        read_background(b"lat,lon,precipitation_mm,background_mm\n60,10,1,2\n")


def test_a_background_files_warnings_say_which_file_they_mean():
    background = read_background(b"lat,lon,rr\n60,10,2\n61,10,\n")
    assert background.warnings[0].startswith("Background: line 3 is left out")


@pytest.mark.parametrize("name", ["Summa", "KA", "MIN", "Max"])
@pytest.mark.parametrize("header", ["asema", "observer"])
def test_a_gauge_may_have_the_name_of_a_summary(header, name):
    gauges = read_gauges(f"{header};lat;lon;sade\n{name};60,57;27,1;3\n{name};;;3\n".encode())
    assert (gauges.rows.lat[0], gauges.amount_mm.tolist()) == (60.57, [3])
    (warning,) = gauges.warnings
    assert warning.startswith("line 3")
    assert warning.endswith(f"headed '{name}' and has no position, so it is taken for a summary.")


def test_a_gauge_named_like_a_summary_may_stand_amid_the_others():
    assert len(read_gauges(f"{PLAIN}Summa,60.83,15.14,20,1\n".encode())) == 3


@pytest.mark.parametrize("loose", ["last rain", "siste regn", "leveys", "pituus", "amount"])
def test_a_standard_header_wins_over_a_loose_one(loose):
    gauges = read_gauges(f"{loose},lat,lon,rr\n20,60,25,3\n".encode())
    assert (gauges.rows.lat[0], gauges.rows.lon[0], gauges.amount_mm[0]) == (60, 25, 3)


@pytest.mark.parametrize("rivals", ["rain,rain last 24h", "amount,last rain", "amount,amount.1"])
def test_headers_of_equal_standing_are_rivals(rivals):
    with pytest.raises(InvalidInput, match="Both"):
        read_gauges(f"lat,lon,{rivals}\n60,25,3,4\n".encode())
