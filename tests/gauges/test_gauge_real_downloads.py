"""`read_downloads` on files that the providers really sent."""

from pathlib import Path

import pytest

from nordrain import InvalidInput
from nordrain.providers.downloads import read_download_series, read_downloads

DOWNLOADS = Path(__file__).parents[3] / "shared" / "data" / "downloads"
VENABU = b"id,lat,lon\nSN13420,61.65,10.11\n"

pytestmark = pytest.mark.skipif(not DOWNLOADS.is_dir(), reason="../shared/data is absent")


def amounts(gauges):
    return dict(zip(gauges.ids, gauges.amount_mm, strict=True))


def test_all_the_daily_files_at_once():
    files = [path for path in DOWNLOADS.iterdir() if "P1Y" not in path.name]
    gauges = read_downloads(files, stations=VENABU, date="2026-09-16")
    assert amounts(gauges) == {"SN18700": 14.9, "SN99840": 0, "98230": 3.2}


def test_lund_is_where_it_stood_then():
    gauges = read_downloads(DOWNLOADS / "smhi_metobs_param5_lund.csv", date="1863-01-04")
    assert (amounts(gauges), gauges.elevation_m.tolist()) == ({"53430": 0.1}, [73])


def test_seklima_as_a_series():
    series = read_download_series(DOWNLOADS / "seklima_daily.csv", stations=VENABU)
    first, _, third, *_, last = series.dates
    assert (str(first), str(last), series.warnings) == ("1980-08-01", "2023-08-02", ())
    assert amounts(series.gauges(third)) == {"SN13420": 26.3}
    assert len(series.gauges(last.replace(2013, 10, 16))) == 0


@pytest.mark.parametrize("layout", ["simple", "timevaluepair"])
def test_fmi(layout):
    # The station measures no rain, so its temperatures stand in.
    content = (DOWNLOADS / f"fmi_wfs_daily_{layout}.xml").read_bytes()
    with pytest.raises(InvalidInput, match="precipitation_mm is missing"):
        read_downloads(content, date="2019-01-02")
    content = content.replace(b"rrday", b"x").replace(b"tday", b"rrday")
    rows = read_downloads(content, date="2019-01-02").rows
    assert (rows.amount_mm.tolist(), rows.lat.tolist()) == ([3.2], [59.80861])


def test_yearly_sums_are_refused():
    with pytest.raises(InvalidInput, match=r"no daily precipitation.*P1Y"):
        read_downloads(DOWNLOADS / "frost_observations_P1Y.json")
