import pandas as pd
import pytest

from nordrain import InvalidInput
from trainer.prepare.stations import pack_folder

STATIONS = "station,lat,lon,elevation_m\n01,60,10,5\n02,61,10,-999\n"
ROWS = pd.DataFrame({"date": "2020-01-01", "station": ["01", "02"], "precipitation_mm": [1.0, 2.0]})


@pytest.fixture
def pack(tmp_path):
    def make(stations, rows):
        (tmp_path / "stations.csv").write_text(stations)
        rows.to_parquet(tmp_path / "observations.parquet")
        return pack_folder(tmp_path)

    return make


def test_codes_for_missing_values_are_not_trained_on(pack):
    made = pack(STATIONS, pd.concat([ROWS, ROWS.assign(precipitation_mm=-1.0)]))
    assert made.amount_mm.tolist() == [[1, 2]]
    assert made.height_m.isnan().tolist() == [False, True]


def test_heights_may_be_left_out(pack):
    assert pack("station,lat,lon\n01,60,10\n02,61,10\n", ROWS).height_m.isnan().all()


@pytest.mark.parametrize(
    ("stations", "rows", "cause"),
    [
        (STATIONS.replace(",", ";"), ROWS, "stations.csv needs the columns"),
        (STATIONS + "01,62,10,5\n", ROWS, "'01' one row"),
        (STATIONS + "03,,10,5\n", ROWS, "'03' one row"),
        (STATIONS, ROWS.drop(columns="date"), "parquet needs the columns"),
        (STATIONS, ROWS.assign(station=[1, 2]), "No reading"),
        (STATIONS, ROWS.assign(date=["2020-01-01T06", "2020-01-01T07"]), "several times"),
    ],
)
def test_a_bad_folder_is_refused_with_its_cause(pack, stations, rows, cause):
    with pytest.raises(InvalidInput, match=cause):
        pack(stations, rows)
