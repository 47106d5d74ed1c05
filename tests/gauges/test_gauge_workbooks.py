"""Gauges and points in .xlsx workbooks."""

import datetime as dt
import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nordrain import InvalidInput, Limits, TooLarge
from nordrain.gauges import read_background, read_gauges, read_points
from standins.workbooks import workbook

D = dt.date(2025, 12, 3)
HEADER = ["Stasjon", "Dato", "Breddegrad", "Lengdegrad", "Nedbør (mm)"]
FIRST, SECOND = ["007", D, 60.125, 5.5, 3.125], ["Ås", D, 61.5, 24.75, 0.5]
PLAIN = [HEADER, FIRST, SECOND]
SHEET = "xl/worksheets/sheet1.xml"

SAME_TABLE = {
    "plain": [PLAIN],
    "titles and blank rows": [[["Nedbør", "desember"], [], HEADER, [], FIRST, SECOND]],
    "a margin": [[[None, *row] for row in PLAIN]],
    "text": [[HEADER, ["007", "3.12.2025", "60,125", " 5,5", "3,125"], [*SECOND[:4], "0,5"]]],
    "numbers beside text": [[HEADER, FIRST, [*SECOND[:4], "0,5"]]],
    "formulas": [[HEADER, [*FIRST[:4], ("=25/8", 3.125)], [('="Ås"', "Ås"), *SECOND[1:]]]],
    "formats": [[HEADER, [(7, "000"), *FIRST[1:4], (3.125, "0")], SECOND]],
    "a time": [[HEADER, ["007", dt.datetime(2025, 12, 3, 6), *FIRST[2:]], SECOND]],
    "remarks beside it": [[HEADER, [*FIRST, None, "wet"], SECOND, [None] * 6 + ["ok"]]],
    "other sheets": [[["About"]], [], [["id", "rr"], ["x", 1]], PLAIN],
}


def edited(content, part, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == part else old.read(name))
    return file.getvalue()


def replaced(old, new, part=SHEET):
    return edited(workbook(PLAIN), part, lambda xml: xml.replace(old, new, 1))


@pytest.mark.parametrize("name", SAME_TABLE)
def test_layouts(name):
    gauges = read_gauges(workbook(*SAME_TABLE[name]))
    assert (gauges.ids.tolist(), gauges.amount_mm.tolist()) == (["007", "Ås"], [3.125, 0.5])
    assert (gauges.rows.lat.tolist(), gauges.date, gauges.warnings) == ([60.125, 61.5], D, ())


def test_points_and_backgrounds_may_be_workbooks():
    assert read_points(workbook(PLAIN)).lon.tolist() == [5.5, 24.75]
    assert read_background(workbook(PLAIN)).amount_mm.tolist() == [3.125, 0.5]


def test_a_row_of_means_is_no_gauge():
    rows = [[None, *row] for row in [*PLAIN, ["Gjennomsnitt", D, 60.8, 15.1, 1.8]]]
    gauges = read_gauges(workbook(rows))
    assert len(gauges) == 2
    assert "it is headed 'Gjennomsnitt' and its position sums up" in gauges.warnings[0]


@pytest.mark.parametrize("cell", [("=1/0", "#DIV/0!"), dt.date(2025, 2, 3), True])
def test_what_a_spreadsheet_made_of_an_amount_is_not_rain(cell):
    with pytest.raises(InvalidInput, match=r"row 3 \(id 'Ås'\): precipitation_mm .* not a number"):
        read_gauges(workbook([HEADER, FIRST, [*SECOND[:4], cell]]))


def test_a_formula_without_a_saved_value_is_missing():
    gauges = read_gauges(replaced(b"<v>0.5</v>", b"<f>1/2</f><v></v>"))
    assert gauges.warnings == ("row 3 (id 'Ås') is left out: precipitation_mm is missing.",)


def test_two_tables_are_refused_unless_one_is_hidden():
    with pytest.raises(InvalidInput, match="Both the sheets 'Sheet1' and 'Sheet2'"):
        read_gauges(workbook(PLAIN, PLAIN))
    assert len(read_gauges(workbook(PLAIN[:2], PLAIN, hidden=[1]))) == 1


def test_rows_past_the_declared_size_are_read():
    assert len(read_gauges(replaced(b'ref="A1:E3"', b'ref="A1"'))) == 2


def test_a_small_workbook_that_expands_hugely_is_refused():
    content = replaced(b"<sheetData>", b"<sheetData>" + b"<row/>" * 2_000_000)
    assert len(content) < 50_000
    with pytest.raises(TooLarge, match=r"unpacks to 11\.5 MiB"):
        read_gauges(content)


def test_one_part_under_many_names_counts_for_each():
    copies = b"".join(b'<sheet name="s%d" sheetId="1" r:id="rId1"/>' % n for n in range(2000))
    with pytest.raises(TooLarge, match="unpacks to"):
        read_gauges(replaced(b"<sheets>", b"<sheets>" + copies, "xl/workbook.xml"))


def test_far_cells_count_for_all_before_them(monkeypatch):
    monkeypatch.setattr("nordrain.gauges.workbooks.MAX_CELLS", 1000)
    for far in (b'<row r="999999999999"/>', b'<row r="4"><c r="XFD4"/></row>'):
        with pytest.raises(TooLarge, match="1,000 cells"):
            read_gauges(replaced(b"</sheetData>", far + b"</sheetData>"))


def test_entities_are_refused():
    with pytest.raises(InvalidInput, match="damaged"):
        read_gauges(replaced(b"<worksheet", b'<!DOCTYPE w [<!ENTITY a "b">]><worksheet'))


def test_the_limit_on_rows_holds():
    with pytest.raises(TooLarge, match="limit is 1"):
        read_gauges(workbook(PLAIN), limits=Limits(max_gauges=1))


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.integers(400, 1100), st.text('<>"/9-ert', max_size=3).map(str.encode))
def test_a_damaged_sheet_is_read_or_refused(at, damage):
    content = edited(workbook(PLAIN), SHEET, lambda xml: xml[:at] + damage + xml[at + 1 :])
    try:
        assert (read_gauges(content).amount_mm >= 0).all()
    except InvalidInput as error:
        assert str(error)
