"""The real cdsapi against a stand-in on loopback."""

import datetime as dt
import json
import logging
import math
import signal
import time
import traceback
from dataclasses import replace

import numpy as np
import pytest
from filelock import FileLock

from ingest.archive import ArchiveError, RefusedDay, ngcd_days
from ingest.ngcd import CdsAccess, CdsError, Patience, ingest_ngcd, update_ngcd
from ingest.ngcd.catalogue import best_offers, monthly_batches
from nordrain.errors import InvalidInput
from standins.cds import day_file, requested_days, serve_cds
from standins.ngcd_files import amounts_mm, file_name, zipped

DAYS = EVE, FIRST, SECOND = [dt.date(2024, 12, 31), dt.date(2025, 1, 1), dt.date(2025, 1, 2)]
QUICK = Patience(wait_s=5, poll_s=0.01, retry_s=0.01, timeout_s=20)
NO_WAIT = replace(QUICK, wait_s=0)


@pytest.fixture
def cds():
    with serve_cds({"26_03": DAYS}) as cds:
        yield cds


@pytest.fixture
def ingest(cds, tmp_path):
    def ingest(start=EVE, end=SECOND, key=cds.key, **options):
        options = {"patience": QUICK} | options
        return ingest_ngcd(tmp_path, CdsAccess(key, cds.url), start, end, **options)

    return ingest


@pytest.fixture
def holds(tmp_path):
    """Assert that the archive has exactly these days, each with the right values."""

    def holds(days, version="26.03"):
        store = ngcd_days(tmp_path)
        assert store.dates() == days
        for day in days:
            with store.read(day) as stored:
                assert np.array_equal(stored.precipitation, amounts_mm(day, version), True)

    return holds


@pytest.fixture
def recovers(ingest, holds, tmp_path):
    """Store one day before the trouble. Calling this checks the archive, and a second run."""
    assert ingest(EVE, EVE).ok

    def recovers(held=(EVE,)):
        holds(list(held))
        report = ingest()
        assert report.ok, str(report)
        holds(DAYS)
        assert not list(tmp_path.rglob("*.part"))
        assert json.loads((tmp_path / "ngcd/jobs.json").read_text())["jobs"] == []

    return recovers


@pytest.mark.parametrize("provisional", [None, {}], ids=["without_product_type", "with"])
def test_days_arrive_a_month_to_a_job(cds, ingest, holds, tmp_path, provisional):
    cds.provisional = provisional
    report = ingest()
    assert (report.ok, report.stored) == (True, DAYS)
    assert str(report) == "Stored 3 days (2024-12-31 to 2025-01-02)."
    holds(DAYS)
    assert list(map(requested_days, cds.requests)) == [[FIRST, SECOND], [EVE]]
    assert ("product_type" in cds.requests[0]) == (provisional is not None)
    info = ngcd_days(tmp_path).info(EVE)
    assert (info["source"], info["version"], info["method"]) == ("cds", "26.03", "type_2")
    assert info["job"] in cds.jobs
    assert info["file"] == file_name(EVE)


def test_only_missing_and_damaged_days_are_asked_for(cds, ingest, holds, tmp_path):
    ingest(EVE, FIRST)
    ngcd_days(tmp_path).path(EVE).write_bytes(b"damaged")
    cds.requests.clear()
    assert ingest().unchanged == [FIRST]
    assert list(map(requested_days, cds.requests)) == [[SECOND], [EVE]]
    holds(DAYS)
    assert (ingest().unchanged, len(cds.requests)) == (DAYS, 2)


def test_a_newer_version_replaces_an_older_and_not_the_reverse(cds, ingest, holds):
    cds.versions = {"25_09": [EVE]}
    ingest(EVE, EVE)
    holds([EVE], "25.09")
    cds.versions = {"26_03": [EVE], "25_09": [EVE]}
    assert ingest(EVE, EVE).stored == [EVE]
    cds.versions = {"25_09": [EVE]}
    assert ingest(EVE, EVE).unchanged == [EVE]
    holds([EVE], "26.03")


def test_a_provisional_day_gives_way_to_the_consolidated_one(cds, ingest, tmp_path):
    cds.versions, cds.provisional = {}, {"26_03": [EVE]}
    ingest(EVE, EVE)
    assert ngcd_days(tmp_path).info(EVE)["provisional"]
    cds.versions = {"26_03": [EVE]}
    assert ingest(EVE, EVE).stored == [EVE]
    assert not ngcd_days(tmp_path).info(EVE)["provisional"]


def test_a_block_with_many_values_and_unknown_keys_gives_one_valid_request():
    block = {
        "variable": ["mean_temperature", "precipitation"],
        "spatial_interpolation_method": ["type_1", "type_2"],
        "product_type": ["provisional", "consolidated"],
        "version": ["24_09", "26_03", "25_03"],
        "format": ["tgz", "zip"],
        "year": ["2025"],
        "month": ["02"],
        "day": ["28", "29", "30", "31"],
    }
    temperatures = block | {"variable": ["mean_temperature"], "version": ["26_09"]}
    (batch,) = monthly_batches(best_offers([block, temperatures], "type_2"))
    assert batch.request == {
        "variable": ["precipitation"],
        "spatial_interpolation_method": ["type_2"],
        "product_type": ["consolidated"],
        "version": ["26_03"],
        "format": ["zip"],
        "year": ["2025"],
        "month": ["02"],
        "day": ["28"],
    }


def test_the_archive_keeps_its_type(cds, ingest):
    ingest(EVE, EVE, method="type_1")
    with pytest.raises(RefusedDay, match="never mixed"):
        ingest(method="type_2")
    assert ingest(FIRST, FIRST).ok
    assert [request["spatial_interpolation_method"] for request in cds.requests] == [["type_1"]] * 2


def test_days_past_the_catalogue_are_explained(cds, ingest):
    report = ingest(dt.date(2025, 1, 3), dt.date(2025, 1, 9))
    assert (report.ok, len(report.not_offered), cds.requests) == (False, 7, [])
    assert "newest day is 2025-01-02" in str(report)


def test_a_batch_past_the_cost_limit_is_split(cds, ingest):
    cds.max_days = 0
    with pytest.raises(CdsError, match="even one day"):
        ingest()
    cds.max_days = 1
    assert ingest(FIRST, SECOND).stored == [FIRST, SECOND]


def test_passing_trouble_is_ridden_out(cds, ingest):
    cds.outage, cds.cut_downloads, cds.polls_queued = ("/jobs/", 503, 2), 1, 5
    assert ingest(EVE, EVE).stored == [EVE]
    assert len(cds.requests) == 1


def test_a_bad_key_is_named_but_never_shown(ingest, recovers, caplog):
    key = "-".join(["my", "wrong", "token"])
    with caplog.at_level(logging.DEBUG), pytest.raises(CdsError, match="refused the key") as error:
        ingest(key=key)
    assert key not in caplog.text + "".join(traceback.format_exception(error.value))
    recovers()


def test_licence_not_accepted(cds, ingest, recovers):
    cds.licence_accepted = False
    with pytest.raises(CdsError, match=r"licence\. Accept it .*https://"):
        ingest()
    cds.licence_accepted = True
    recovers()


@pytest.mark.parametrize("where", ["/api/", "/jobs/"])
@pytest.mark.parametrize(("status", "words"), [(429, "limiting requests"), (503, "out of order")])
def test_lasting_429_and_5xx_end_after_a_few_tries(cds, ingest, recovers, where, status, words):
    cds.outage = where, status, math.inf
    cds.calls.clear()
    with pytest.raises(CdsError, match=words):
        ingest()
    assert cds.calls.count(cds.calls[-1]) == QUICK.tries
    cds.outage = None
    recovers()
    assert len(cds.requests) == 2, "a job that was under way is resumed"


def test_retry_after_is_waited_for(cds, ingest):
    cds.outage, cds.retry_after = ("/execution", 429, 1), "1"
    started_s = time.monotonic()
    assert ingest(EVE, EVE).stored == [EVE]
    assert time.monotonic() - started_s >= 1


@pytest.mark.parametrize("where", ["/messages", "/jobs/", "/files/"])
def test_a_long_retry_after_ends_the_run_without_another_call(cds, ingest, recovers, where):
    cds.outage, cds.retry_after = (where, 429, 1), "3600"
    cds.calls.clear()
    with pytest.raises(CdsError, match="not to be called for 60 min"):
        ingest()
    assert [call for call in cds.calls if where in call] == cds.calls[-1:]
    recovers()
    assert len(cds.requests) == 2


@pytest.mark.parametrize("where", ["constraints", "/files/"])
def test_an_answer_that_trickles_is_cut_off(cds, ingest, recovers, where):
    cds.trickle = where
    with pytest.raises(CdsError, match=r"not arrived whole after 1\.5 s"):
        ingest(patience=replace(QUICK, call_s=1.5))
    cds.trickle = None
    recovers()
    assert len(cds.requests) == 2


def test_a_job_that_does_not_end_is_left_and_resumed(cds, ingest, recovers):
    cds.job_status = "running"
    report = ingest(patience=replace(QUICK, wait_s=0.1))
    assert (report.ok, report.pending) == (False, [FIRST, SECOND])
    assert "Still waiting for 2 days" in str(report)
    cds.job_status = "successful"
    recovers()
    assert len(cds.requests) == 2


def test_a_job_that_never_ends_is_cancelled_and_replaced(cds, ingest):
    cds.job_status = "running"
    ingest(EVE, EVE, patience=NO_WAIT)
    (stuck,) = cds.jobs
    report = ingest(EVE, EVE, patience=replace(QUICK, job_s=0))
    assert stuck not in cds.jobs
    assert len(cds.requests) == 2
    assert "had not ended" in str(report)


def test_a_job_that_the_cds_has_forgotten_is_replaced(cds, ingest, recovers):
    cds.job_status = "accepted"
    ingest(patience=NO_WAIT)
    cds.job_status = "successful"
    cds.jobs.clear()
    recovers()


def test_a_job_of_another_account_is_replaced(cds, ingest, recovers):
    cds.job_status = "accepted"
    ingest(patience=NO_WAIT)
    (_, foreign) = cds.jobs
    cds.job_status, cds.outage = "successful", (foreign, 403, math.inf)
    recovers()


@pytest.mark.parametrize(
    ("status", "words"), [("failed", "ran out of workers"), ("dismissed", "dismissed")]
)
def test_a_failed_job(cds, ingest, recovers, status, words):
    cds.job_status = status
    report = ingest()
    assert (report.ok, report.failed) == (False, True)
    assert words in str(report)
    cds.job_status = "successful"
    recovers()


def test_few_jobs_are_open_at_once_and_failures_stop_the_asking(cds, ingest):
    months = [dt.date(2020, month, 1) for month in range(1, 13)]
    cds.versions, cds.job_status = {"26_03": months}, "running"
    assert ingest(months[0], months[-1], patience=NO_WAIT).pending == months
    assert len(cds.requests) == 3
    cds.job_status = "failed"
    report = ingest(months[0], months[-1])
    assert report.pending
    assert len(report.problems) == len(cds.requests) < 6


def test_a_cut_download(cds, ingest, recovers):
    cds.cut_downloads = math.inf
    with pytest.raises(CdsError, match="cut short"):
        ingest()
    cds.cut_downloads = 0
    recovers()
    assert len(cds.requests) == 2


def test_a_download_that_is_gone(cds, ingest, recovers):
    cds.outage = "/files/", 404, math.inf
    report = ingest()
    assert not report.ok
    assert "download was incomplete" in str(report)
    cds.outage = None
    recovers()


def test_garbage_of_the_right_length(cds, ingest, recovers):
    cds.garbage = True
    report = ingest()
    assert not report.ok
    assert "not a usable zip" in str(report)
    cds.garbage = False
    recovers()


def test_garbage_inside_one_member(cds, ingest, recovers):
    content = bytearray(zipped({file_name(day): day_file(day, "26.03") for day in DAYS[1:]}))
    content[5000:5010] = b"0123456789"
    cds.make_zip = lambda _: bytes(content)
    report = ingest()
    assert not report.ok
    assert f"{file_name(FIRST)}': it is damaged" in str(report)
    cds.make_zip = None
    recovers([EVE, SECOND])


def test_days_left_out_in_silence_are_reported(cds, ingest, recovers):
    cds.omitted = {FIRST}
    report = ingest()
    assert (report.ok, report.stored, report.left_out) == (False, [SECOND], [FIRST])
    assert "left out 1 day (2025-01-01)" in str(report)
    cds.omitted = set()
    recovers([EVE, SECOND])
    assert requested_days(cds.requests[-1]) == [FIRST]


def test_odd_paths_and_files_not_asked_for_are_refused(cds, ingest, recovers, tmp_path):
    content, name = day_file(FIRST, "26.03"), file_name(FIRST)
    odd = [f"../{name}", f"{tmp_path}/{name}", f"..\\{name}", f"C:/{name}"]
    unasked = [file_name(EVE), file_name(FIRST, "25.09"), file_name(FIRST, method="type_1")]
    cds.omitted, cds.extra_members = {FIRST}, dict.fromkeys(odd + unasked, content)
    report = ingest()
    assert (report.ok, len(report.problems)) == (False, 7)
    assert str(report).count("leads out of the zip") == 4
    assert not list(tmp_path.rglob("*.nc"))
    cds.omitted, cds.extra_members = set(), {}
    recovers([EVE, SECOND])


@pytest.fixture
def ingest_in_child(cds, tmp_path, start_code):
    return lambda preparation: start_code(f"""
import datetime, os, resource, signal
from ingest.ngcd import CdsAccess, ingest_ngcd
{preparation}
ingest_ngcd({str(tmp_path)!r}, CdsAccess({cds.key!r}, {cds.url!r}), {EVE!r}, {SECOND!r})
""")


def test_kill_9_during_a_write(cds, ingest_in_child, recovers, tmp_path):
    # The syncs are of the job file, the first day and the second day.
    preparation = """
syncs = []
def die_in_the_third(descriptor):
    syncs.append(descriptor)
    if len(syncs) == 3:
        os.truncate(descriptor, os.fstat(descriptor).st_size // 2)
        os.kill(os.getpid(), signal.SIGKILL)
os.fsync = die_in_the_third
"""
    assert ingest_in_child(preparation).wait() == -signal.SIGKILL
    assert len(list(tmp_path.rglob("*.part"))) == 2, "the download, and half a day"
    recovers([EVE, FIRST])
    assert len(cds.requests) == 2


def test_no_room_for_the_download(ingest_in_child, recovers, tmp_path):
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    child = ingest_in_child(limit)
    assert child.wait() == 1
    assert "free space" in child.log.splitlines()[-1]
    assert not list(tmp_path.rglob("*.part"))
    recovers()


def test_two_runs_do_not_fetch_at_once(ingest, recovers, tmp_path):
    with FileLock(tmp_path / "ngcd/fetch.lock"), pytest.raises(ArchiveError, match="Another"):
        ingest()
    recovers()


def test_an_unreadable_job_file_names_its_cure(ingest, tmp_path):
    (tmp_path / "ngcd").mkdir()
    (tmp_path / "ngcd/jobs.json").write_text('{"format_version": 2}')
    with pytest.raises(ArchiveError, match=r"format version 2.*Delete it"):
        ingest()


def test_a_wrong_address_is_named(cds, tmp_path):
    with pytest.raises(CdsError, match="should end in /api"):
        ingest_ngcd(tmp_path, CdsAccess(cds.key, f"{cds.url}/v2"), EVE, EVE, patience=QUICK)
    with serve_cds({}) as stopped:
        pass
    with_password = CdsAccess(cds.key, stopped.url.replace("//", "//me:hush@"))
    with pytest.raises(CdsError, match=f"No answer from the CDS at {stopped.url} "):
        ingest_ngcd(tmp_path, with_password, EVE, EVE, patience=QUICK)


def test_updates_do_not_wait_and_catch_up_later(cds, holds, tmp_path):
    def update():
        return update_ngcd(tmp_path, CdsAccess(cds.key, cds.url), FIRST, patience=NO_WAIT)

    cds.versions, cds.job_status = {"26_03": [EVE, FIRST]}, "accepted"
    report = update()
    assert (report.failed, report.pending) == (False, [FIRST])
    cds.versions, cds.job_status = {"26_03": DAYS}, "successful"
    report = update()
    assert (report.ok, report.stored, report.newest_offered) == (True, [FIRST, SECOND], SECOND)
    assert (update().stored, len(cds.requests)) == ([], 2)
    holds([FIRST, SECOND])


def test_a_run_that_is_out_of_time_stops_after_the_batch_in_hand(cds, ingest):
    report = ingest(patience=replace(QUICK, run_s=0))
    assert (report.stored, report.pending) == ([FIRST, SECOND], [EVE])
    assert (ingest().stored, len(cds.requests)) == ([EVE], 2)


@pytest.mark.parametrize(
    ("start", "end"), [(SECOND, EVE), (dt.date(1960, 12, 31), EVE), (EVE, dt.date.max)]
)
def test_impossible_ranges_are_refused_before_any_call(cds, ingest, start, end):
    with pytest.raises(InvalidInput):
        ingest(start, end)
    assert cds.calls == []


@pytest.mark.parametrize("key", ["12345:secret", "two secret", "secret\nline", "sécret-secret"])
def test_unusable_keys_are_refused_without_being_shown(key):
    with pytest.raises(InvalidInput, match="personal access token") as error:
        CdsAccess(key, "http://127.0.0.1/api")
    assert "secret" not in str(error.value)


def test_cdsapi_settings_are_found(tmp_path, monkeypatch):
    monkeypatch.setenv("CDSAPI_RC", str(tmp_path / "rc"))
    for name in ("CDSAPI_KEY", "CDSAPI_URL"):
        monkeypatch.delenv(name, raising=False)
    assert CdsAccess.find() is None
    (tmp_path / "rc").write_text("url: http://127.0.0.1/api/\nkey: saved\n")
    assert CdsAccess.find() == CdsAccess("saved", "http://127.0.0.1/api")
    monkeypatch.setenv("CDSAPI_KEY", "exported")
    assert CdsAccess.find().key == "exported"
    assert CdsAccess.find("given\n").key == "given"
    assert "exported" not in repr(CdsAccess.find())
