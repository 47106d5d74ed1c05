import datetime as dt

import pytest
import xarray as xr

from ingest.archive import analysis_days

DAY = dt.date(2025, 12, 10)


@pytest.mark.parametrize(("hours", "status"), [(1.5, "ready"), (30, "ready"), (31, "degraded")])
def test_readiness_gives_the_newest_maps_age(
    start_server, wait_until, tmp_path, monkeypatch, hours, status
):
    now = dt.datetime(2025, 12, 10, 6, tzinfo=dt.UTC) + dt.timedelta(hours=hours)
    monkeypatch.setattr("service.freshness.utc_now", lambda: now)
    client = start_server(data_dir=tmp_path, model_poll_s=0.01)
    assert "nordrain_data_age_seconds NaN" in client.get("/metrics").text

    analysis_days(tmp_path).publish(DAY, xr.Dataset(), {})
    wait_until(lambda: client.get("/readyz").json()["latest_day"] == str(DAY))
    reply = client.get("/readyz")
    assert (reply.status_code, reply.json()["status"]) == (200, status)
    assert reply.json()["data_age_hours"] == hours
    assert f"nordrain_data_age_seconds {hours * 3600.0}" in client.get("/metrics").text
