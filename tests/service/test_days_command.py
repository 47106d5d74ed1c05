"""`nordrain days`."""

import pytest

from ingest.archive import analysis_days
from standins.stored_days import FIRST, filled


@pytest.fixture
def api(client_with_days, configure, tmp_path, monkeypatch):
    configure(data_dir=client_with_days.resources.settings.data_dir)
    monkeypatch.chdir(tmp_path)
    return client_with_days


def test_the_list_goes_on_past_a_damaged_day(command, configure, shipped_model, tmp_path):
    configure(data_dir=tmp_path)
    assert "nordrain worker" in command("days list").stderr
    analysis_days(filled(tmp_path, shipped_model)).path(FIRST).write_bytes(b"damaged")
    result = command("days list")
    assert [line.split()[:3] for line in result.stdout.splitlines()] == [
        ["2025-12-02", "final", shipped_model.version],
        ["2025-12-04", "provisional", shipped_model.version],
    ]
    assert str(FIRST) in result.stderr


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("grid -o a.tif --thresholds-mm 1,10", "latest/grid?f=geotiff&thresholds_mm=1,10"),
        (f"grid {FIRST} -o a.csv --bbox 9,59,11,60", f"{FIRST}/grid?f=csv&bbox=9,59,11,60"),
        ("gauges -o a.geojson", "latest/gauges?f=geojson"),
        (
            f"series -o a.json --lat 59.9 --lon 10.7 --start {FIRST} --quantiles 0.9",
            f"series?lat=59.9&lon=10.7&start={FIRST}&quantiles=0.9",
        ),
    ],
)
def test_a_file_is_the_apis(command, api, tmp_path, line, path):
    assert command(f"days {line}").exit_code == 0
    (file,) = tmp_path.glob("a.*")
    assert file.read_bytes() == api.get(f"/v1/days/{path}").content


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("grid 2025-12-03 -o a.nc", "2025-12-03"),
        ("grid yesterday -o a.nc", "YYYY-MM-DD"),
        ("gauges -o a.tif", ".geojson"),
        ("series -o a.csv --lat 10.7 --lon 59.9", "swapped"),
    ],
)
def test_refusals_write_nothing(command, api, tmp_path, line, hint):
    result = command(f"days {line}")
    assert result.exit_code == 1 and hint in result.stderr
    assert not list(tmp_path.glob("a.*"))
