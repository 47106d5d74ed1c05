"""`ingest`, `export` and `status`, through the command line."""

import datetime as dt
import math
import signal
from dataclasses import asdict

import numpy as np
import pytest
import xarray as xr

from ingest.archive import ngcd_days
from ingest.feeds import Feeds
from ingest.readings import gauge_days
from service.settings import load_settings
from service.sources import gauge_feeds
from standins.cds import day_file, serve_cds
from standins.ngcd_files import amounts_mm, file_name

DAYS = HELD, WANTED = [dt.date(2025, 1, 1), dt.date(2025, 1, 2)]
INGEST = f"ingest ngcd --start {HELD} --end {WANTED}"


@pytest.fixture
def cds(configure, command, tmp_path):
    """A CDS with two days, of which the archive has the first from a file."""
    (path := tmp_path / file_name(HELD)).write_bytes(day_file(HELD, "26.03"))
    assert command(f"ingest ngcd {path}").stdout == f"Stored 1 day ({HELD}).\n"
    with serve_cds({"26_03": DAYS}) as cds:
        configure(**cds.settings, cds_wait_s=0.1)
        yield cds


@pytest.fixture
def recovers(command, data_dir):
    """Check that the archive is as it was, and that a second run completes it."""

    def recovers():
        store = ngcd_days(data_dir)
        assert store.dates() == [HELD]
        assert command(INGEST).exit_code == 0
        for day in DAYS:
            with store.read(day) as stored:
                assert np.array_equal(stored.precipitation, amounts_mm(day), equal_nan=True)
        assert not list(data_dir.rglob("*.part"))

    return recovers


TROUBLES = {
    "bad key": ({"key": "another"}, "refused the key"),
    "licence": ({"licence_accepted": False}, "has not accepted NGCD's licence"),
    "429": ({"outage": ("/api/", 429, math.inf)}, "limiting requests"),
    "5xx": ({"outage": ("/jobs/", 503, math.inf)}, "out of order"),
    "endless job": ({"job_status": "running"}, "Still waiting for 1 day"),
    "failed job": ({"job_status": "failed"}, "ran out of workers"),
    "cut download": ({"cut_downloads": math.inf}, "cut short"),
    "garbage": ({"garbage": True}, "not a usable zip"),
    "missing day": ({"omitted": {WANTED}}, f"left out 1 day ({WANTED})"),
    "odd path": (
        {"omitted": {WANTED}, "extra_members": {f"../{file_name(WANTED)}": b""}},
        "leads out of the zip",
    ),
}


@pytest.mark.parametrize(("trouble", "words"), TROUBLES.values(), ids=TROUBLES)
def test_trouble_at_the_cds_is_a_message_and_exit_1(cds, command, recovers, trouble, words):
    healthy = {name: getattr(cds, name) for name in trouble}
    vars(cds).update(trouble)
    result = command(INGEST)
    vars(cds).update(healthy)
    assert result.exit_code == 1
    assert words in result.stderr.partition("Error: ")[2]
    assert cds.key not in result.output and "Traceback" not in result.output
    recovers()


def test_the_deadline_of_a_download_is_a_setting(cds, command, configure):
    cds.trickle = "/files/"
    configure(cds_download_s=0.5)
    assert "not arrived whole after 0.5 s" in command(INGEST).stderr


def test_kill_9_during_a_write(cds, start, recovers, data_dir):
    # The first sync is of the job's id, and the second of the day.
    preparation = """
import os, signal
syncs = iter([lambda: None, lambda: os.kill(os.getpid(), signal.SIGKILL)])
os.fsync = lambda descriptor: next(syncs)()
"""
    assert start(INGEST, preparation).wait() == -signal.SIGKILL
    assert list(data_dir.glob("ngcd/2025/.*.part"))
    recovers()
    assert len(cds.requests) == 1


def test_export(cds, command, tmp_path):
    result = command(f"export ngcd --start {HELD} --end {WANTED} -o {tmp_path}/rain.nc")
    assert result.exit_code == 0 and f"missing in it: 1 day ({WANTED})" in result.stdout
    with xr.open_dataset(tmp_path / "rain.nc") as file:
        assert file.precipitation.dims == ("time", "y", "x")
        assert np.array_equal(file.precipitation[0], amounts_mm(HELD), equal_nan=True)


@pytest.mark.parametrize(
    ("line", "status", "hint"),
    [
        (INGEST, 1, "NORDRAIN_CDS_KEY"),
        ("ingest ngcd --start 2025-01-01", 1, "--start and --end"),
        ("ingest ngcd a.nc --end 2025-01-01", 1, "either"),
        ("ingest ngcd absent.nc", 1, "absent.nc does not exist"),
        ("ingest gauges --start 1.1.2025", 2, "YYYY-MM-DD"),
        ("ingest gauges --start 2025-01-02 --end 2025-01-01", 1, "Exchange them"),
        ("ingest gauges --start 9999-12-31", 1, "not over"),
        ("export ngcd --start 2025-01-01 --end 2025-01-01 -o rain.nc", 1, "no NGCD"),
        ("export ngcd --start 2025-01-01 --end 2025-01-01 -o rain.tif", 1, "End it in .nc"),
    ],
)
def test_a_command_that_cannot_work_says_why(command, line, status, hint):
    result = command(line)
    assert result.exit_code == status and hint in result.stderr


def test_gauges_are_stored_though_one_source_fails(feeds, command, configure, data_dir):
    configure(frost_client_id="")
    feeds.fail("smhi", 503)
    result = command("ingest gauges --end 2025-12-10")
    assert (result.exit_code, result.stdout) == (1, "2025-12-10  4 gauges, 0 dropped, stored\n")
    assert "Warning: Norway has no gauges" in result.stderr
    assert "Error: Sweden has no gauges. SMHI failed" in result.stderr
    feeds.recover()
    assert command("ingest gauges --end 2025-12-10").exit_code == 0
    assert gauge_days(data_dir).read(dt.date(2025, 12, 10)).count == 6


def test_a_feed_that_is_off_is_not_asked(feeds, command, configure):
    configure(feeds_off="smhi, dmi")
    assert command("ingest gauges").exit_code == 0
    assert {request.source for request in feeds.requests} == {"fmi", "frost"}
    configure(feeds_off="dmi,fmi,frost,smhi")
    assert "Error: Every feed is off" in command("ingest gauges").stderr


def test_without_settings_the_feeds_are_the_providers_own(monkeypatch):
    urls = [url for name, url in asdict(gauge_feeds(load_settings())).items() if "url" in name]
    assert all(url.startswith("http://127.0.0.1:") for url in urls), "in tests they never are"
    for name in ("DMI", "FMI", "FROST", "SMHI"):
        monkeypatch.delenv(f"NORDRAIN_{name}_URL")
    assert gauge_feeds(load_settings()) == Feeds()


def test_status_of_a_new_install_says_what_is_off_and_writes_nothing(command, data_dir):
    result = command("status")
    assert result.exit_code == 0 and not data_dir.exists()
    for words in ("(shipped)", "has never run", "Norway has no gauges", "NGCD is not fetched"):
        assert words in result.stdout


def test_status_shows_old_data_and_survives_a_damaged_day(work, command, data_dir):
    work()
    gauge_days(data_dir).path(dt.date(2025, 12, 10)).write_text("damaged")
    text = command("status").stdout
    for words in ("3 days (2025-12-08 to", "provisional, revision 1", "is late", "is damaged"):
        assert words in text


def test_stray_files_in_the_archive_are_not_taken_for_days(work, command, data_dir):
    work()
    for folder, suffix in (("analyses", ".zarr.zip"), ("readings", ".json"), ("ngcd", ".zarr.zip")):
        for name in ("backup/2025-12-11", "2025/2025-02-31", "2025/20251211", "2025/notes"):
            (path := data_dir / folder / f"{name}{suffix}").parent.mkdir(
                parents=True, exist_ok=True
            )
            path.touch()
    text = command("status").stdout
    assert text.count("  3 days (2025-12-08 to 2025-12-10)") == 2 and "  no days" in text
