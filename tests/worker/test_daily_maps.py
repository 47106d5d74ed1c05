"""The worker's days, on a clock that the tests move."""

import datetime as dt

import numpy as np
import pytest

from ingest.archive import analysis_days
from ingest.readings import gauge_days
from nordrain.errors import NordrainError
from service.freshness import Freshness
from service.models import open_store
from service.settings import load_settings
from service.sources import fetch_gauges
from service.worker.records import Records
from standins.cds import serve_cds


def december(day):
    return dt.date(2025, 12, day)


@pytest.fixture
def maps(data_dir):
    return analysis_days(data_dir)


@pytest.fixture
def states(maps):
    """Each stored map's revision and whether it is final, by its day of December."""
    return lambda: {
        date.day: (maps.info(date)["revision"], maps.info(date)["final"]) for date in maps.dates()
    }


def test_the_first_start_fills_thirty_days(work, maps, monkeypatch):
    monkeypatch.delenv("NORDRAIN_BACKFILL_DAYS")
    monkeypatch.delenv("NORDRAIN_REDO_DAYS")
    assert work() == ["gauges", "analysis"]
    assert maps.dates() == [december(10) - dt.timedelta(days) for days in range(29, -1, -1)]
    assert [date.day for date in maps.dates() if not maps.info(date)["final"]] == [8, 9, 10]


def test_a_stored_day_is_the_librarys_map_and_says_what_made_it(
    work, maps, feeds, data_dir, base_model, configure
):
    configure(frost_client_id="", max_values=1)  # a limit for callers is none for the worker
    work()
    day = gauge_days(data_dir).read(december(10))
    expected = base_model.grid(day.gauges(), bbox=(24, 60.5, 26, 61.5), resolution_km=10)
    truth = [mm for id, mm in feeds.truth(december(10)).items() if not id.startswith("frost")]
    with maps.read(december(10)) as stored:
        np.testing.assert_allclose(stored.gamma_scale_mm, expected.gamma_scale_mm, rtol=1e-4)
        assert sorted(stored.gauge_amount_mm.values) == pytest.approx(sorted(truth))
        assert stored.attrs["period_end"] == "2025-12-10T06:00:00Z"
        assert "Norway has no gauges on this day." in stored.attrs["warnings"]
        assert stored.attrs["credits"] == expected.attrs["credits"]
        assert set(day.credits) < set(stored.attrs["credits"])
        info = stored.attrs["info"]
    assert (info["model"], info["readings"]) == (base_model.version, day.checksum)
    assert info["sources"]["frost"] == {"state": "skipped", "gauges": 0}
    assert info["sources"]["smhi"] == {"state": "present", "gauges": 2}


def test_only_a_late_report_makes_a_new_revision(work, clock, feeds, states):
    work()
    assert states() == {8: (1, True), 9: (1, True), 10: (1, False)}
    clock.advance(hours=2)
    assert work() == []
    clock.advance(hours=1)
    assert work() == ["gauges", "analysis"]
    assert states()[10] == (1, False)

    feeds.report("fmi", "101000", december(10), 33.3)
    clock.advance(hours=3)
    work()
    assert states() == {8: (1, True), 9: (1, True), 10: (2, False)}


def test_a_new_day_is_fetched_half_an_hour_after_its_end(work, clock, states, configure):
    configure(gauges_every_hours=24)
    work()
    clock.advance(hours=23, minutes=29)
    assert work() == []
    clock.advance(minutes=1)
    work()
    assert states() == {8: (1, True), 9: (1, True), 10: (2, True), 11: (1, False)}


def test_downtime_longer_than_the_backfill_leaves_no_gap(work, clock, states):
    work()
    clock.advance(days=6)
    work()
    assert [day for day, (_, final) in states().items() if final] == list(range(8, 16))
    assert states()[16] == (1, False)


def test_a_longer_backfill_reaches_further_back(work, clock, states, configure):
    work()
    clock.advance(seconds=1)
    configure(backfill_days=4)
    work()
    assert states() == {7: (1, True), 8: (1, True), 9: (1, True), 10: (1, False)}


def test_days_stay_provisional_until_a_failing_source_is_back(work, clock, feeds, states, data_dir):
    feeds.fail("smhi", 503)
    work()
    assert states() == dict.fromkeys([8, 9, 10], (1, False))
    assert "Sweden has no gauges" in Records(data_dir).read("gauges").errors[0]
    feeds.recover()
    clock.advance(minutes=15)
    work()
    assert states() == {8: (2, True), 9: (2, True), 10: (2, False)}


def test_a_source_that_stays_down_is_given_up(work, clock, feeds, states, configure):
    configure(keep_analyses_days=16)
    feeds.fail("dmi", 410)
    work()
    clock.advance(days=14)
    work()
    assert [day for day, (_, final) in states().items() if final] == [9, 10]


def test_weeks_without_a_network_raise_the_alarm_and_lose_no_day(
    work, clock, feeds, states, data_dir
):
    assert Freshness.of(data_dir).problem is None
    for source in feeds.stations:
        feeds.fail(source, 502)
    work()
    assert "no daily map yet" in Freshness.of(data_dir).problem
    clock.advance(days=15)
    work()
    feeds.recover()
    clock.advance(hours=3)
    work()
    assert list(states()) == list(range(8, 26))


def test_a_new_model_redoes_provisional_days_only(work, maps, states, make_weights, base_model):
    work()
    store = open_store(load_settings())
    version = store.add(make_weights("mine")).version
    store.promote(version, gate=lambda weights: None)
    assert work() == ["analysis"]
    assert states() == {8: (1, True), 9: (1, True), 10: (2, False)}
    assert [maps.info(december(day))["model"] for day in (9, 10)] == [base_model.version, version]


def test_final_days_follow_an_operators_own_ingest(work, clock, feeds, states):
    work()
    feeds.report("fmi", "101000", december(8), 33.3)
    fetch_gauges(load_settings(), december(7), december(9), clock())
    clock.advance(hours=3)
    work()
    assert states() == {8: (2, True), 9: (1, True), 10: (1, False)}


def test_old_maps_go_only_by_setting_and_their_readings_stay(
    work, clock, states, configure, data_dir
):
    work()
    configure(keep_analyses_days=2)
    clock.advance(days=1)
    work()
    assert list(states()) == [10, 11]
    assert len(gauge_days(data_dir).dates()) == 4


def test_damage_is_mended_or_named_and_stops_no_other_day(work, maps, data_dir):
    work()
    maps.path(december(8)).write_bytes(b"damaged")
    gauge_days(data_dir).path(december(9)).write_bytes(b"damaged")
    (data_dir / "jobs/analysis.json").write_bytes(b"damaged")
    assert work() == ["analysis"]
    assert maps.info(december(8))["final"]
    (error,) = Records(data_dir).read("analysis").errors
    assert "Ingest 2025-12-09 again" in error


def test_ngcd_is_looked_for_daily_and_a_queued_job_is_collected(work, clock, configure, data_dir):
    days = [dt.date(2023, 12, 31), dt.date(2024, 1, 1)]
    with serve_cds({"25_09": days}, job_status="accepted") as cds:
        configure(**cds.settings, cds_wait_s=0.01, feeds_off="dmi,fmi,frost,smhi")
        assert work() == ["ngcd"]
        assert "Days still to come: 1" in Records(data_dir).read("ngcd").summary
        cds.job_status = "successful"
        clock.advance(minutes=5)
        assert work() == ["ngcd"]
        assert Records(data_dir).read("ngcd").summary == "Stored 1 day (2024-01-01)."
        clock.advance(hours=12)
        assert work() == []
        clock.advance(hours=12)
        assert (work(), len(cds.requests)) == (["ngcd"], 1)


@pytest.mark.parametrize(
    ("setting", "hint"),
    [
        ({"analysis_bbox": "26,60,24,61"}, "NORDRAIN_ANALYSIS_BBOX.*west < east"),
        ({"analysis_bbox": "-10,36,35,71", "analysis_resolution_km": 1}, "too many"),
        ({"cds_key": "123:old"}, "personal access token"),
        ({"retrain_every_days": 7, "retrain_config": "absent.toml"}, "absent.toml"),
    ],
)
def test_a_setting_that_cannot_work_stops_the_start(work, configure, feeds, setting, hint):
    configure(**setting)
    with pytest.raises(NordrainError, match=hint):
        work()
    assert feeds.requests == []
