import copy
import datetime as dt
import json

import pytest

from nordrain import InvalidInput
from nordrain.providers import dmi, fmi, frost, smhi
from nordrain.providers.days import DAY, Span, last_ended
from nordrain.providers.positions import Position, position_on
from nordrain.providers.reading import Reading
from standins.feeds import HOUR, Station, dmi_feature, dmi_hour, fmi_document, frost_row, six_utc

D = dt.date(2025, 12, 3)
YEAR = Span(dt.date(2025, 1, 1), dt.date(2025, 12, 31))
ODENSE = Station("06126", 55.31, 10.44, 50)


def encode(document):
    return json.dumps(document).encode()


def outcome(reading):
    return reading.fault or reading.amount_mm


def smhi_document(*rows):
    return {
        "parameter": {"key": "5"},
        "station": {"key": "7", "height": 2.0},
        "position": [{"from": 0, "to": 2e12, "height": 43.0, "latitude": 59.3, "longitude": 18.1}],
        "value": [{"ref": ref, "value": value, "quality": flag} for ref, value, flag in rows],
    }


def dmi_day(values, date=D, **last_hour):
    features = [
        dmi_hour(ODENSE, six_utc(date - DAY) + index * HOUR, value)
        for index, value in enumerate(values)
    ]
    features[-1]["properties"] |= last_hour
    return features


@pytest.mark.parametrize(
    ("moment", "date"),
    [
        ("2025-12-03T05:59:59Z", D - DAY),
        ("2025-12-03T06:00:00Z", D),
        ("2025-12-03T07:30:00+02:00", D - DAY),
    ],
)
def test_a_day_is_over_at_six_utc(moment, date):
    assert last_ended(dt.datetime.fromisoformat(moment)) == date


def test_a_span_splits_without_gap_or_overlap():
    assert [date for part in YEAR.split(31) for date in part] == list(YEAR)
    assert [len(part) for part in YEAR.split(200)] == [200, 165]


@pytest.mark.parametrize(
    ("value", "quality", "expected"),
    [
        ("3.2", "G", 3.2),
        ("3.2", "Y", 3.2),
        ("0.0", "Y", 0),
        ("280.0", "Y", 280),
        ("3.2", "R", "SMHI rejects 3.2 mm"),
        ("17280.0", "Y", "17280 mm is impossible"),
        ("-1.0", "G", "-1 mm is impossible"),
        ("1e999", "G", "inf mm is impossible"),
        ("wet", "G", "'wet' is not a number"),
        (True, "G", "True is not a number"),
        ("", "G", None),
        (None, "G", None),
    ],
)
def test_smhi_values(value, quality, expected):
    (reading,) = smhi.parse_json(encode(smhi_document(("2025-12-02", value, quality))), YEAR)
    assert (reading.date, outcome(reading)) == (D, expected)
    assert reading.flags == (f"quality={quality}",)
    assert reading.position == Position(59.3, 18.1, 43)


def test_smhi_gaps_are_missing_and_a_bad_row_costs_only_itself():
    rows = [("2025-12-01", "1.0", "G"), ("someday", "2.0", "G"), ("2025-12-03", "3.0", "G")]
    readings = smhi.parse_json(encode(smhi_document(*rows)), YEAR)
    assert {reading.date: outcome(reading) for reading in readings} == {
        D - DAY: 1,
        D: None,
        D + DAY: 3,
        None: "a row has no readable station or date",
    }


def test_smhi_temperature_is_not_taken_for_rain():
    document = smhi_document(("2025-12-02", "3.2", "G")) | {"parameter": {"key": "2"}}
    with pytest.raises(InvalidInput, match="parameter is not 5"):
        smhi.parse_json(encode(document), YEAR)


def test_smhi_csv_gives_each_day_the_position_of_its_time():
    text = """\ufeffStationsnamn;Stationsnummer
"Moved;7

Tidsperiod (fr.o.m);Tidsperiod (t.o.m);Höjd;Latitud;Longitud
2025-01-01 00:00:00;2025-12-02 23:59:59;10;59.0;18.0
2025-12-03 00:00:00;2025-12-03 23:59:59;-999;60.0;17.0

Från Datum Tid (UTC);Till Datum Tid (UTC);Representativt dygn;Nederbördsmängd;Kvalitet;;Note
a;b;2025-12-01;1.0;G;;"an open quote
a;b;2025-12-02;2.0;Y
a;b;2025-12-03;3.0;Y
;;;;;;a note below the values
"""
    before, after = Position(59, 18, 10), Position(60, 17, None)
    assert [(r.date, r.amount_mm, r.position) for r in smhi.parse_csv(text.encode(), YEAR)] == [
        (D - DAY, 1, before),
        (D, 2, after),
        (D + DAY, 3, after),
    ]


@pytest.mark.parametrize(
    ("value", "expected", "flags"),
    [
        ("4.1", 4.1, ()),
        ("-1.0", 0, ("dry",)),
        ("0.0", 0, ("trace",)),
        ("NaN", None, ()),
        ("", None, ()),
        ("-2.0", "-2 mm is impossible", ()),
    ],
)
def test_fmi_values(value, expected, flags):
    content = fmi_document([(100971, "60.2 24.9", [("2025-12-02", value)])]).encode()
    (reading,) = fmi.parse_observations(content)
    assert (reading.station, reading.date, outcome(reading)) == ("100971", D, expected)
    assert (reading.position, reading.flags) == (Position(60.2, 24.9), flags)


def test_fmi_bad_rows_cost_only_themselves():
    pairs = [("never", 1), ("2025-12-02", 2)]
    series = [("", "60 25", pairs), (1, "", pairs), (2, "60 25", pairs)]
    readings = fmi.parse_observations(fmi_document(series).encode())
    assert [(r.station, outcome(r.placed())) for r in readings if r.date] == [
        ("1", "the station has no position"),
        ("2", 2),
    ]


def test_fmi_error_report_is_an_error_and_no_members_is_none():
    report = b"""<ExceptionReport xmlns="http://www.opengis.net/ows/1.1"><Exception>
        <ExceptionText>Too long time interval!</ExceptionText></Exception></ExceptionReport>"""
    with pytest.raises(InvalidInput, match="FMI reports an error: Too long time interval!"):
        fmi.parse_observations(report)
    assert fmi.parse_observations(fmi_document([]).encode()) == []


@pytest.mark.parametrize(
    ("value", "quality", "expected"),
    [
        (1.2, 0, 1.2),
        (0, 2, 0),
        (1.2, 6, 1.2),
        (1.2, 7, "MET Norway rejects 1.2 mm"),
        (-1, 0, "-1 can mean either dry or not read"),
        (None, 0, None),
    ],
)
def test_frost_values(value, quality, expected):
    row = frost_row("SN18700:0", D, value, qualityCode=quality)
    (reading,) = frost.parse_observations(encode({"data": [row]}))
    assert (reading.station, reading.date, outcome(reading)) == ("SN18700", D, expected)
    assert reading.flags == (f"quality={quality}",)


def test_frost_takes_the_first_usable_series_of_the_morning_window():
    rows = [
        frost_row("SN1:0", D, 9, timeOffset="PT18H"),
        frost_row("SN1:1", D, 8),
        frost_row("SN1:0", D, 7, timeSeriesId=1),
        frost_row("SN1:0", D, 1),
        frost_row("SN2:0", D, 9, qualityCode=7),
        frost_row("SN2:0", D, 2, timeSeriesId=1),
        frost_row("SN3:0", D, 9, timeOffset="PT18H"),
    ]
    readings = frost.parse_observations(encode({"data": rows}))
    assert {reading.station: outcome(reading) for reading in readings} == {"SN1": 1, "SN2": 2}


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        (dmi_day([0.1] * 24), 2.4),
        (dmi_day([0] * 24), 0),
        (dmi_day([-0.1] * 23 + [0.5]), 0.5),
        (dmi_day([0.1] * 24) * 2, 2.4),
        (dmi_day([0] * 23), "only 23 of the 24 hours were reported"),
        (dmi_day([0] * 12) * 2, "only 12 of the 24 hours were reported"),
        (dmi_day([0] * 23 + [None]), "only 23 of the 24 hours were reported"),
        (dmi_day([0] * 24, timeResolution="day"), "only 23 of the 24 hours were reported"),
        (dmi_day([0] * 24, validity=False), "DMI rejects 1 of the 24 hours"),
        (dmi_day([1] * 23 + [-5]), "-5 mm in an hour is impossible"),
        (dmi_day([50] * 24), "1200 mm is impossible"),
        (dmi_day([1] * 24, **{"from": "2025-12-03T06:00:00.001+01:00"}), 24),
    ],
)
def test_dmi_days(features, expected):
    (reading,) = dmi.sum_days(dmi.hours(features))
    assert (reading.station, reading.date, outcome(reading)) == ("06126", D, expected)


def test_dmi_day_of_traces_is_a_flagged_zero():
    (reading,) = dmi.sum_days(dmi.hours(dmi_day([0] * 22 + [-0.1] * 2)))
    assert (reading.amount_mm, reading.flags) == (0, ("quality=none", "trace"))


def test_dmi_station_records_give_the_position_on_the_date():
    moved = "2025-12-02T12:00:00Z"
    records = dmi.stations(
        [
            dmi_feature(Station("1", 56, 9, 0), validFrom=moved, validTo=None, stationHeight=20),
            dmi_feature(Station("1", 55, 8, 0), validFrom="2001-01-01T00:00:00Z", validTo=moved),
        ]
    )
    stays = [record.stay for record in records]
    assert position_on(stays, D - DAY) == Position(55, 8, None)
    assert position_on(stays, D) == Position(56, 9, 20)


def test_a_position_outside_europe_drops_the_reading():
    reading = Reading("1", D, 2.0, Position(0, 0)).placed()
    assert (reading.amount_mm, reading.fault) == (None, "lat 0, lon 0 is outside Europe")


def read_dmi(content):
    features = dmi.parse_features(content)
    return [*dmi.stations(features), *dmi.sum_days(dmi.hours(features))]


JSON_PARSERS = [
    (lambda content: smhi.parse_json(content, YEAR), smhi_document(("2025-12-02", "1", "G"))),
    (smhi.parse_stations, {"station": [{"id": 1, "active": False, "from": 0, "to": 1}]}),
    (frost.parse_observations, {"data": [frost_row("SN1:0", D, 1)]}),
    (frost.parse_series, {"data": [{"sourceId": "SN1:0"}]}),
    (frost.parse_sources, {"data": [{"id": "SN1", "geometry": {"coordinates": [9, 60]}}]}),
    (read_dmi, {"features": dmi_day([1], validFrom="2001-01-01", validTo="2002-01-01")}),
]


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b"<html></html>", b"\xff\x00" * 200_000])
@pytest.mark.parametrize(
    "parse",
    [fmi.parse_observations, lambda content: smhi.parse_csv(content, YEAR), *dict(JSON_PARSERS)],
)
def test_another_kind_of_document_is_refused(parse, content):
    with pytest.raises(InvalidInput, match="This is not"):
        parse(content)


def mutations(node):
    """Copies of a document, each with one value replaced by something unexpected."""
    yield from (None, [], {}, [None], "x", 1e300, True, "9999-12-31T23:00:00", "0001-01-01")
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            for value in mutations(node[key]):
                changed = copy.copy(node)
                changed[key] = value
                yield changed


@pytest.mark.parametrize(("parse", "document"), JSON_PARSERS)
def test_no_odd_value_raises_anything_but_invalid_input(parse, document):
    assert parse(encode(document))
    for mutation in mutations(document):
        try:
            assert isinstance(parse(encode(mutation)), list)
        except InvalidInput as error:
            assert str(error).startswith("This is not")
