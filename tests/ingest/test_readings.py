import datetime as dt
import errno
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from ingest.readings import Delivery, ReadingsError, gauge_days
from nordrain import Gauges
from nordrain.providers.positions import Position
from nordrain.providers.reading import Reading

D = dt.date(2025, 12, 3)
NOW = dt.datetime(2025, 12, 3, 8, tzinfo=dt.UTC)


def reading(station, amount_mm, **others):
    return Reading(str(station), D, amount_mm, Position(58 + station / 10, 15.0, 20.0), **others)


@pytest.fixture
def store(tmp_path):
    return gauge_days(tmp_path)


def put(store, *readings, source="smhi"):
    return store.update(D, {source: Delivery(readings)}, NOW)


def amounts(store):
    return {row["id"]: row["precipitation_mm"] for row in store.read(D).observations()}


def test_a_day_reads_back_as_it_was_written(store):
    deliveries = {
        "smhi": Delivery([reading(1, 2.5, flags=("quality=Y",)), reading(2, None, fault="wrong")]),
        "fmi": Delivery(problem="FMI failed."),
        "frost": Delivery(problem="No id.", skipped=True),
    }
    day, changed = store.update(D, deliveries, NOW)
    assert (store.read(D), store.dates(), changed) == (day, [D], True)
    notes = [source.note for source in day.sources.values() if source.note]
    assert notes == ["Finland has no gauges. FMI failed.", "Norway has no gauges. No id."]
    stored = json.loads(store.path(D).read_text())
    assert stored["format_version"] == 1
    assert stored["sources"]["smhi"]["readings"][0]["flags"] == ["quality=Y"]
    assert stored["sources"]["smhi"]["dropped"][0]["fault"] == "wrong"


def test_a_day_is_handed_over_as_gauges_with_credits(store):
    put(store, reading(1, 2.5), reading(2, None), Reading("3", D, 1.0))
    put(store, reading(4, 0.0), source="fmi")
    store.update(D, {"dmi": Delivery(problem="DMI failed.")}, NOW)
    day = store.read(D)
    gauges = day.gauges()
    assert isinstance(gauges, Gauges)
    assert dict(zip(gauges.ids, gauges.amount_mm, strict=True)) == {"smhi:1": 2.5, "fmi:4": 0}
    assert (gauges.date, gauges.elevation_m.tolist()) == (D, [20, 20])
    assert gauges.warnings == (
        "Denmark has no gauges on this day.",
        "smhi:3 is left out: the station has no position.",
    )
    assert day.credits == ["Finnish gauges: FMI, CC BY 4.0", "Swedish gauges: SMHI, CC BY 4.0"]


def test_news_of_a_station_replaces_and_silence_keeps(store):
    put(store, *(reading(n, 1.0) for n in (1, 2, 3, 4)), reading(5, None, fault="wrong"))
    day, _ = put(store, reading(2, 2.0), reading(3, None), reading(4, None, fault="wrong"))
    assert amounts(store) == {"smhi:1": 1, "smhi:2": 2}
    assert [dropped.station for dropped in day.sources["smhi"].dropped] == ["4", "5"]
    day, _ = put(store, reading(5, 5.0))
    assert [dropped.station for dropped in day.sources["smhi"].dropped] == ["4"]


def test_an_answer_with_nothing_usable_erases_nothing(store):
    put(store, reading(1, 1.0), reading(2, 2.0))
    day, changed = put(store, reading(1, None), reading(2, None, fault="only 3 hours"))
    assert (changed, day.sources["smhi"].state) == (False, "kept")
    assert amounts(store) == {"smhi:1": 1, "smhi:2": 2}


def test_changed_follows_what_an_analysis_sees(store):
    one, two = reading(1, 1.0, flags=("quality=Y",)), reading(2, 0.0)
    put(store, one, two)
    day, changed = put(store, two, replace(one, flags=("quality=G",)))
    assert (changed, store.read(D).sources["smhi"].readings[0].flags) == (False, ("quality=G",))
    assert store.read(D).checksum == day.checksum
    assert put(store, replace(one, position=Position(59.0, 16.0)))[1]


def test_writers_at_once_lose_nothing(store):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda station: put(store, reading(station, 1.0)), range(16)))
    assert store.read(D).count == 16


def test_a_full_disk_leaves_the_stored_day(store, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    put(store, reading(1, 1.0))
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ReadingsError, match="No space left on device"):
        put(store, reading(1, 2.0))
    assert amounts(store) == {"smhi:1": 1}
    assert list(store.path(D).parent.iterdir()) == [store.path(D)]


def test_a_kill_during_a_write_leaves_the_stored_day_and_a_clean_second_run(
    store, start_code, tmp_path
):
    put(store, reading(1, 1.0))
    script = f"""
import datetime, os, pathlib, signal
from ingest.readings import Delivery, gauge_days
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
gauge_days(pathlib.Path({str(tmp_path)!r})).update({D!r}, {{"fmi": Delivery()}}, {NOW!r})
"""
    assert start_code(script).wait() == -signal.SIGKILL
    assert (store.dates(), list(store.read(D).sources)) == ([D], ["smhi"])
    put(store, reading(2, 2.0))
    assert amounts(store) == {"smhi:1": 1, "smhi:2": 2}
    assert list(store.path(D).parent.iterdir()) == [store.path(D)]


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format_version": 1}'])
def test_a_damaged_day_says_so_and_is_replaced_by_the_next_ingest(store, content):
    put(store, reading(1, 1.0))
    store.path(D).write_bytes(content)
    with pytest.raises(ReadingsError, match=r"damaged\. Ingest 2025-12-03 again"):
        store.read(D)
    put(store, reading(2, 2.0))
    assert amounts(store) == {"smhi:2": 2}


def test_a_day_in_a_newer_format_is_neither_read_nor_overwritten(store):
    put(store, reading(1, 1.0))
    store.path(D).write_text('{"format_version": 2}')
    with pytest.raises(ReadingsError, match="Upgrade nordrain"):
        put(store, reading(1, 2.0))
    assert store.path(D).read_text() == '{"format_version": 2}'


def test_an_absent_day_says_so(store):
    assert store.dates() == []
    assert D not in store
    with pytest.raises(ReadingsError, match="No gauge readings are stored for 2025-12-03"):
        store.read(D)
