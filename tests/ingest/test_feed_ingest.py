import base64
import datetime as dt
import gc
import logging
import socket
import sqlite3
from dataclasses import replace
from email.utils import format_datetime

import pytest

from ingest.feeds import client, dmi, ingest_gauges
from ingest.readings import ReadingStore, gauge_days
from ingest.retry_after import retry_after_s
from nordrain import InvalidInput
from nordrain.providers.days import Span
from nordrain.providers.reading import Reading
from standins.feeds import CLIENT_ID, DAY, IMPATIENT, running_feeds

D = dt.date(2025, 12, 3)
NOW = dt.datetime(2025, 12, 3, 8, tzinfo=dt.UTC)
SOURCES = ["dmi", "fmi", "frost", "smhi"]
ALL_PRESENT = dict.fromkeys(SOURCES, "present")


@pytest.fixture
def standin():
    with running_feeds(now=NOW) as standin:
        yield standin


@pytest.fixture
def ingest(standin, tmp_path):
    def run(start=None, end=None, *, patience=IMPATIENT, **changes):
        feeds = replace(standin.feeds, **changes)
        return ingest_gauges(tmp_path, start, end, feeds=feeds, patience=patience, now=NOW)

    return run


@pytest.fixture
def store(tmp_path):
    return gauge_days(tmp_path)


def amounts(day):
    return {row["id"]: row["precipitation_mm"] for row in day.observations()}


def only(source):
    return {f"{name}_url": "" for name in SOURCES if name != source}


def test_every_source_lands_on_the_right_day_and_place(standin, ingest, store):
    span = Span(D - 33 * DAY, D)
    result = ingest(span.first, span.last)
    assert (result.failed, result.skipped, result.not_ended) == ({}, {}, None)
    assert result.changed == store.dates() == list(span)
    for day in result.days:
        assert (day.states, day.count, day.dropped) == (ALL_PRESENT, 48, 0)
        assert amounts(store.read(day.date)) == standin.truth(day.date)
    assert 0 in standin.truth(D).values()
    assert standin.truth(D) != standin.truth(D - DAY)

    rows = {row["id"]: row for row in store.read(D).observations()}
    for source, stations in standin.stations.items():
        for station in stations:
            row, height_m = rows[f"{source}:{station.id}"], station.elevation_m
            assert (row["lat"], row["lon"]) == (station.lat, station.lon)
            assert row["elevation_m"] == (None if source == "fmi" else height_m)
    assert {request.user_agent.split("/")[0] for request in standin.requests} == {"nordrain"}


@pytest.mark.parametrize(
    ("oldest", "newest", "periods"),
    [
        (60, 0, ["latest-months"]),
        (400, 380, ["corrected-archive"]),
        (140, 100, ["latest-months", "corrected-archive"]),
    ],
)
def test_smhi_costs_one_request_a_station_and_period(
    standin, ingest, store, oldest, newest, periods
):
    result = ingest(D - oldest * DAY, D - newest * DAY, **only("smhi"))
    assert len(standin.requests) == 1 + 12 * len(periods)
    assert {request.path.split("/")[5] for request in standin.requests[1:]} == set(periods)
    for day in result.days:
        stored = store.read(day.date)
        assert day.count == 12
        assert amounts(stored).items() <= standin.truth(day.date).items()
        corrected = "corrected-archive" in periods and day.date <= D - 110 * DAY
        assert stored.sources["smhi"].readings[0].flags == (f"quality={'G' if corrected else 'Y'}",)


def test_many_stations_come_in_batches_and_pages(tmp_path, store, monkeypatch):
    monkeypatch.setattr(dmi, "PAGE_SIZE", 1000)
    with running_feeds(now=NOW, stations_each=110) as standin:
        feeds = replace(standin.feeds, smhi_url="")
        ingest_gauges(tmp_path, feeds=feeds, patience=IMPATIENT, now=NOW)
    assert store.read(D).count == 330
    assert amounts(store.read(D)).items() <= standin.truth(D).items()
    assert [len(standin.requests_to(source)) for source in ("dmi", "frost")] == [1 + 3, 1 + 2 + 2]


def test_a_range_waits_on_disk_and_not_in_memory(ingest, monkeypatch):
    def readings_in_memory():
        gc.collect()
        return sum(type(each) is Reading for each in gc.get_objects())

    def update(store, date, *others):
        if date == D - 20 * DAY:
            held.append(readings_in_memory() - before)
        return real_update(store, date, *others)

    held, before, real_update = [], readings_in_memory(), ReadingStore.update
    monkeypatch.setattr(ReadingStore, "update", update)
    ingest(D - 40 * DAY)
    assert 48 <= held[0] <= 2 * 48


def test_only_a_change_in_the_readings_counts_as_changed(standin, ingest, store):
    standin.report("frost", "SN18003", D, None)
    first = ingest(D - 2 * DAY)
    assert "frost:SN18003" not in amounts(store.read(D))
    assert ingest(D - 2 * DAY).changed == []

    standin.report("frost", "SN18003", D, 7.5)
    standin.report("dmi", "06001", D - DAY, 99.0)
    late = ingest(D - 2 * DAY)
    assert late.changed == [D - DAY, D]
    assert amounts(store.read(D))["frost:SN18003"] == 7.5
    same = [a.checksum == b.checksum for a, b in zip(first.days, late.days, strict=True)]
    assert same == [True, False, False]


@pytest.mark.parametrize(("source", "station"), [("smhi", "98001"), ("fmi", "101001")])
def test_a_value_that_the_provider_withdraws_goes(standin, ingest, store, source, station):
    ingest(D - DAY, D - DAY)
    standin.report(source, station, D - DAY, None)
    assert ingest(D - DAY, D - DAY).changed == [D - DAY]
    assert amounts(store.read(D - DAY)) == standin.truth(D - DAY)


def test_an_impossible_value_is_listed_and_the_day_goes_on(standin, ingest, store):
    standin.report("smhi", "98001", D, 17280.0)
    (day,) = ingest().days
    assert (day.date, day.count, day.dropped, day.states) == (D, 47, 1, ALL_PRESENT)
    assert store.read(D).gauges().warnings == ("smhi:98001 is left out: 17280 mm is impossible.",)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    ("how", "says"),
    [(503, "503 Service Unavailable"), ("garbage", "This is not"), ("cut", "broke off")],
)
def test_a_source_that_is_down_stops_no_other(standin, ingest, store, source, how, says):
    standin.fail(source, how)
    result = ingest()
    assert result.days[0].states == ALL_PRESENT | {source: "missing"}
    assert list(result.failed) == [source]
    assert says in result.failed[source]
    assert store.read(D).sources[source].note == result.failed[source]
    assert len(standin.requests_to(source)) == IMPATIENT.tries


@pytest.mark.parametrize("source", SOURCES)
def test_an_outage_keeps_what_is_stored(standin, ingest, store, source):
    ingest()
    standin.fail(source)
    result = ingest()
    assert (result.changed, result.days[0].states[source]) == ([], "kept")
    assert "from an earlier fetch" in result.failed[source]
    assert amounts(store.read(D)) == standin.truth(D)
    standin.recover()
    assert ingest().days[0].states == ALL_PRESENT


@pytest.mark.parametrize(("status", "state"), [(500, "partial"), (404, "present")])
def test_a_station_that_is_down_keeps_its_reading(standin, ingest, store, status, state):
    ingest()
    standin.fail("smhi", status, where="/98004/")
    standin.report("smhi", "98005", D, 55.5)
    result = ingest()
    assert (result.changed, result.days[0].states["smhi"]) == ([D], state)
    assert ("station 98004" in result.failed.get("smhi", "")) == (state == "partial")
    assert amounts(store.read(D)) == standin.truth(D)


def test_a_failed_request_marks_only_its_own_days(standin, ingest):
    standin.fail("dmi", where="datetime=2025-11-23")
    result = ingest(D - 9 * DAY, **only("dmi"))
    assert [day.states["dmi"] for day in result.days] == ["missing"] * 7 + ["present"] * 3


def test_a_source_whose_every_station_fails_is_given_up(tmp_path):
    with running_feeds(now=NOW, stations_each=200) as standin:
        standin.fail("smhi", 500, where="/station/")
        feeds = replace(standin.feeds, **only("smhi"))
        result = ingest_gauges(tmp_path, feeds=feeds, patience=IMPATIENT, now=NOW)
    assert result.failed == {
        "smhi": "Sweden has no gauges. SMHI failed. It answered 500 Internal Server Error."
    }
    most_stations = IMPATIENT.failures_in_a_row + IMPATIENT.connections
    assert len(standin.requests) <= 1 + most_stations * IMPATIENT.tries


def test_with_every_source_down_nothing_is_stored(standin, ingest, store):
    for source in SOURCES:
        standin.fail(source)
    result = ingest()
    assert (sorted(result.failed), result.changed, result.days[0].count) == (SOURCES, [], 0)
    assert store.dates() == []


def test_bad_addresses_fail_only_their_sources(ingest):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        result = ingest(fmi_url=url, dmi_url="no-scheme", frost_url="http://127.0.0.1:99999")
    assert "cannot be reached" in result.failed["fmi"]
    assert "not an http or https URL" in result.failed["dmi"]
    assert "unexpected OverflowError" in result.failed["frost"]
    assert result.days[0].count == 12


@pytest.mark.parametrize("how", [429, 502, "garbage", "cut"])
def test_a_passing_failure_is_retried(standin, ingest, how):
    for source in SOURCES:
        standin.fail(source, how, times=2)
    assert ingest().days[0].states == ALL_PRESENT


def test_retry_after_is_waited_out(standin, ingest):
    standin.fail("fmi", 429, times=1, retry_after="1")
    assert ingest().failed == {}
    refused, retried = standin.requests_to("fmi")
    assert retried.at_s - refused.at_s >= 1


def test_a_long_retry_after_ends_the_source_instead_of_being_cut_short(standin, ingest):
    standin.fail("smhi", 429, where="/station/", retry_after="3600")
    assert "asks not to be called for 3,600 s" in ingest().failed["smhi"]
    assert len(standin.requests_to("smhi")) <= 1 + IMPATIENT.connections


def test_retry_after_may_be_a_date_or_nonsense():
    tomorrow = format_datetime(dt.datetime.now(dt.UTC) + DAY, usegmt=True)
    assert retry_after_s(tomorrow) == pytest.approx(86_400, rel=0.01)
    for header in ("", "soon", "-5", "Wed, 21 Oct 2015 07:28:00 GMT"):
        assert retry_after_s(header) == 0


def test_the_deadline_ends_a_hanging_source_and_keeps_what_came(standin, ingest):
    standin.fail("smhi", "hang", where="/98011/")
    patience = replace(IMPATIENT, deadline_s=2, deadline_per_day_s=0)
    result = ingest(patience=patience, **only("smhi"))
    assert "had not finished within 2 s" in result.failed["smhi"]
    assert (result.days[0].states["smhi"], result.days[0].count) == ("partial", 11)


def test_a_silent_source_times_out(standin, ingest):
    standin.fail("fmi", "hang")
    result = ingest(patience=replace(IMPATIENT, timeout_s=0.05), **only("fmi"))
    assert "silent for 0.05 s" in result.failed["fmi"]


def test_an_endless_answer_is_refused(ingest, monkeypatch):
    monkeypatch.setattr(client, "MAX_ANSWER_MB", 0.001)
    assert "over 0.001 MB" in ingest(**only("fmi")).failed["fmi"]


def test_a_full_temporary_disk_is_named(ingest, monkeypatch):
    database = sqlite3.connect("")
    database.execute("PRAGMA max_page_count = 4")
    monkeypatch.setattr(sqlite3, "connect", lambda _: database)
    assert "Point TMPDIR at a disk with room" in ingest(D - 30 * DAY, **only("fmi")).failed["fmi"]


def test_requests_to_a_source_are_bounded(standin, ingest):
    standin.delay_s = 0.03
    ingest(patience=replace(IMPATIENT, connections=3), **only("smhi"))
    assert 1 < standin.most_at_once["smhi"] <= 3


@pytest.mark.parametrize("client_id", [None, "", " \n"])
def test_without_a_client_id_norway_has_no_gauges(standin, ingest, store, client_id):
    result = ingest(frost_client_id=client_id)
    assert (result.failed, list(result.skipped)) == ({}, ["frost"])
    assert standin.requests_to("frost") == []
    day = store.read(D)
    assert day.sources["frost"].state == "skipped"
    assert day.sources["frost"].note.startswith("Norway has no gauges. Frost needs a client id")
    assert day.gauges().warnings == ("Norway has no gauges on this day.",)
    assert "MET Norway" not in " ".join(day.credits)


def test_a_refused_client_id_is_tried_once_and_the_cure_is_named(standin, ingest):
    assert "Check the client id" in ingest(frost_client_id="wrong").failed["frost"]
    assert len(standin.requests_to("frost")) == 1


@pytest.mark.parametrize("how", [None, 400, 403, 500, "garbage", "cut"])
def test_the_client_id_is_never_told(standin, ingest, store, caplog, how):
    caplog.set_level(logging.DEBUG)
    if how:
        standin.fail("frost", how, where="/observations/v0")
    result = ingest()
    assert ("frost" in result.failed) == bool(how)
    told = f"{caplog.text} {result} {standin.feeds} {standin.feeds.to_ask(D)}"
    told += store.path(D).read_text()
    assert CLIENT_ID not in told
    assert base64.b64encode(f"{CLIENT_ID}:".encode()).decode() not in told


def test_days_that_are_not_over_are_left_and_named(ingest, store):
    result = ingest(D - DAY, D + 2 * DAY)
    assert (store.dates(), result.not_ended) == ([D - DAY, D], Span(D + DAY, D + 2 * DAY))


def test_before_six_the_latest_day_is_yesterday(standin, tmp_path):
    early = NOW.replace(hour=5, minute=59)
    assert ingest_gauges(tmp_path, feeds=standin.feeds, now=early).changed == [D - DAY]


@pytest.mark.parametrize(
    ("start", "end", "says"),
    [
        (D + DAY, None, "not over until 2025-12-04 06:00 UTC"),
        (None, D + DAY, "The last day that can be ingested is 2025-12-03"),
        (D, D - DAY, "is after the end"),
        (dt.date.min, D, "No feed goes back"),
    ],
)
def test_bad_dates_are_refused_before_any_request(standin, ingest, start, end, says):
    with pytest.raises(InvalidInput, match=says):
        ingest(start, end)
    assert standin.requests == []
