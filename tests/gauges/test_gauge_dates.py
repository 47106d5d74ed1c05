import io
from datetime import date

import pandas as pd
import pytest

from nordrain import InvalidInput, Limits, TooLarge
from nordrain.gauges import Gauges, read_background, read_gauges

DAY = date(2025, 12, 3)


def dated(*dates):
    """One gauge, whose amount is the number of its row."""
    rows = [f"{text};60;10;{number}" for number, text in enumerate(dates, start=1)]
    return "\n".join(["date;lat;lon;rr", *rows]).encode()


@pytest.mark.parametrize(
    "text",
    [
        "2025-12-03",
        "2025/12/3",
        "20251203",
        "3.12.2025",
        "03.12.2025 06:00",
        "2025-12-03T06:00:00.000Z",
        "2025-12-03 07:00:00+01:00",
        "3 Dec 2025",
        "December 3, 2025",
        "Wednesday, December 3, 2025",
        "03.12.25",
        "3.12.2025.",
        "3/12 2025",
        "onsdag 3. desember 2025",
        "03.des.2025",
        "den 3 dec. 2025",
        "3. joulukuuta 2025",
        "ke 3.12.2025 klo 8.00",
    ],
)
def test_a_single_date_becomes_the_gauges_date(text):
    assert read_gauges(dated(text)).date == DAY


@pytest.mark.parametrize("read", [read_gauges, read_background])
def test_several_dates_need_a_choice(read):
    table = dated("2025-12-02", "2025-12-03", "2025-12-04")
    with pytest.raises(InvalidInput, match="3 dates, from 2025-12-02 to 2025-12-04"):
        read(table, on_invalid="drop")
    picked = read(table, date=DAY)
    assert (picked.amount_mm.tolist(), picked.warnings) == ([2], ())


@pytest.mark.parametrize("dates", [["2025-12-02"], ["2025-12-02", "2025-12-04"]])
def test_a_date_that_the_table_lacks_is_refused(dates):
    with pytest.raises(InvalidInput, match="date is 2025-12-03, but the table holds"):
        read_gauges(dated(*dates), date=DAY)


@pytest.mark.parametrize("table", [dated(""), b"lat,lon,rr\n60,10,1"])
def test_an_undated_table_takes_the_date_given(table):
    assert read_gauges(table).date is None
    assert read_gauges(table, date=DAY).date == DAY


def test_the_order_of_day_and_month_is_never_guessed():
    with pytest.raises(InvalidInput, match="day or the month first"):
        read_gauges(dated("03/12/2025"))
    with pytest.raises(InvalidInput, match="day or the month first"):
        read_gauges(dated("03/12/2025", "12/03/2025"), date=DAY)
    assert read_gauges(dated("12/03/2025"), date=DAY).date == DAY
    assert read_gauges(dated("13/12/2025", "03/12/2025"), date=DAY).amount_mm.tolist() == [2]
    assert read_gauges(dated("12/13/2025", "12/03/2025"), date=DAY).amount_mm.tolist() == [2]


@pytest.mark.parametrize("text", ["", "45994", "25-12-03", "03-des", "2025-02-30", "yesterday"])
def test_a_row_of_unknown_date_is_an_error(text):
    with pytest.raises(InvalidInput, match=r"line 3: date .* YYYY-MM-DD"):
        read_gauges(dated("2025-12-03", text))


@pytest.mark.parametrize(
    "table",
    [
        dated("2025-12-03 05:00", "2025-12-03 06:00"),
        b"date,time,lat,lon,rr\n2025-12-03,05:00,60,10,1\n2025-12-03,06:00,60,10,2",
        b"Datum,Klockslag,lat,lon,rr\n2025-12-03,05:00,60,10,1\n2025-12-03,06:00,60,10,2",
    ],
)
def test_hourly_rows_are_not_averaged_as_repeats(table):
    with pytest.raises(InvalidInput, match="Sum each gauge"):
        read_gauges(table)


def test_gauges_may_be_read_at_different_times():
    table = b"time,lat,lon,rr\n2025-12-03 06:00,60,10,1\n2025-12-03 06:10,61,10,2"
    assert len(read_gauges(table)) == 2


def test_only_the_picked_day_is_checked_and_counted():
    days = pd.date_range("2025-12-01", periods=3).repeat(2)
    amounts = [-9, -9, -9, -9, 5, 6]
    frame = pd.DataFrame({"date": days, "lat": 60, "lon": [10, 11] * 3, "rr": amounts})
    for table in (frame, frame.set_index("date"), frame.assign(date=days.date)):
        gauges = Gauges.from_table(table, date=DAY, limits=Limits(max_gauges=2))
        assert gauges.amount_mm.tolist() == [5, 6]
    with pytest.raises(TooLarge, match="limit is 1"):
        Gauges.from_table(frame, date=DAY, limits=Limits(max_gauges=1))


def test_a_time_of_day_alone_is_not_taken_for_a_date():
    assert read_gauges(b"time,lat,lon,rr\n06:00,60,10,1").date is None


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("1. mars 2025", date(2025, 3, 1)),
        ("1. marraskuuta 2025", date(2025, 11, 1)),
        ("1 maj 2025", date(2025, 5, 1)),
        ("01.02.61", date(1961, 2, 1)),
    ],
)
def test_dates_that_look_like_others(text, day):
    assert read_gauges(dated(text)).date == day


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("År;Måned;Dag", "2025;12;2", "2025;12;3"),
        ("Pv;Kk;Vuosi", "2;12;2025", "3;12;2025"),
        ("År;Månad;Dag", "2025;december;2", "2025;december;3"),
        ("year;month;day", "2025;12;2025-12-02", "2025;12;2025-12-03"),
        ("Dag;Dato;Måned", "tirsdag;2.12.2025;12", "onsdag;3.12.2025;12"),
        ("Dag", "2.12.2025", "3.12.2025"),
    ],
)
def test_a_date_may_stand_in_several_columns(header, first, second):
    text = f"{header};lat;lon;rr\n{first};60;10;1\n{second};60;10;2\n"
    assert read_gauges(text.encode(), date=DAY).amount_mm.tolist() == [2]
    frame = pd.read_csv(io.StringIO(text), sep=";")
    assert Gauges.from_table(frame, date=DAY).amount_mm.tolist() == [2]


def test_days_under_an_unknown_header_are_not_averaged_as_repeats():
    text = "Avlest;kl;lat;lon;rr\n2.12.2025;07:00;60;10;1\n3.12.2025;07:00;60;10;2\n"
    with pytest.raises(InvalidInput, match="'Avlest' gives one gauge several dates"):
        read_gauges(text.encode(), date=DAY)
    with pytest.raises(InvalidInput, match="'Avlest' gives one gauge several dates"):
        Gauges.from_table(pd.read_csv(io.StringIO(text), sep=";"))
    installed = b"id,since,lat,lon,rr\na,2001-01-01,60,10,1\nb,2019-05-01,60,10,2\n"
    assert read_gauges(installed).amount_mm.tolist() == [1.5]


def test_monthly_sums_are_not_taken_for_a_day():
    with pytest.raises(InvalidInput, match="months but no days"):
        read_gauges(b"Vuosi,Kuukausi,lat,lon,Sadesumma\n2025,11,60,25,83.2\n")


@pytest.mark.parametrize(
    ("first", "second", "second_lat"),
    [("2025-11", "2025-10", 61), ("nov", "nov", 61), ("11", "11", 61), ("10", "11", 60)],
)
def test_months_that_date_the_rows_need_no_year_column(first, second, second_lat):
    with pytest.raises(InvalidInput, match="months but no days"):
        read_gauges(f"month,lat,lon,rr\n{first},60,25,83\n{second},{second_lat},25,70\n".encode())


@pytest.mark.parametrize(("first", "second"), [(3, 4), ("Inari", "Inari"), (0.5, 0.5), ("", "")])
def test_a_column_that_only_has_the_name_of_months_is_ignored(first, second):
    text = f"kk,lat,lon,rr\n{first},60,25,1\n{second},61,25,2\n"
    assert read_gauges(text.encode()).rows.amount_mm.tolist() == [1, 2]


@pytest.mark.parametrize("header", ["installed", "In use since", "Asennettu"])
def test_gauges_at_one_place_may_differ_in_age(header):
    text = f"lat,lon,rr,{header}\n60,10,1,2001-01-01\n60,10,2,2005-03-01\n"
    assert read_gauges(text.encode()).amount_mm.tolist() == [1.5]
    assert Gauges.from_table(pd.read_csv(io.StringIO(text))).amount_mm.tolist() == [1.5]
