"""NGCD and the gauge feeds, from files and from stand-ins on loopback."""

import datetime as dt
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import netCDF4

from benchmarks.speed import intake
from benchmarks.speed.doors import COMMAND, PYTHON, time_command
from benchmarks.speed.measuring import Figures, bare
from benchmarks.speed.run import Run
from ingest.ngcd import CdsAccess
from nordrain.providers.days import DAY, end_of, last_ended
from standins.cds import serve_cds
from standins.feeds import running_feeds
from standins.ngcd_files import amounts_mm, file_name, ngcd_file

FIRST = dt.date(2025, 1, 1)
GAUGES_A_FEED = 100


def ingest(run: Run) -> None:
    field_mm = amounts_mm(FIRST + int(run.random().integers(10_000)) * DAY)
    content = ngcd_file(FIRST, values=field_mm, full_size=not run.quick)
    caption = (
        f"Synthetic NGCD files of {len(content) / 1e6:.0f} MB, on the real grid. Reading is"
        " decoding `RR` with netCDF4, after a\nplain cdsapi download where the source is the CDS."
        f" The CDS and the four feeds, of {GAUGES_A_FEED} gauges each,\nare stand-ins on loopback,"
        " whose own time counts."
    )
    with run.table("Ingest", caption):
        for count in (1, 31):
            with tempfile.TemporaryDirectory(dir=run.folder) as folder:
                _ngcd(run, Path(folder), content, count)
        with running_feeds(stations_each=run.count(GAUGES_A_FEED)) as standin:
            last = last_ended(dt.datetime.now(dt.UTC)) - DAY
            for count in (1, 31):
                row = f"Gauge feeds, {_days(count)}"
                days = [last - back * DAY for back in reversed(range(run.count(count)))]
                work = (intake.into_empty_folder, intake.fetch_gauges, standin.feeds, days)
                run.measure(row, PYTHON, bare, *work)
                settings = standin.settings | {"feeds_off": ""}
                run.measure(row, COMMAND, _on_command_line, _span("gauges", days), settings)


def _ngcd(run: Run, folder: Path, content: bytes, count: int) -> None:
    days = [FIRST + index * DAY for index in range(run.count(count))]
    files, zipped = _write_days(folder, content, days)
    download = zipped.read_bytes()  # once, or whichever case came first would pay for the memory
    with serve_cds({intake.VERSION: days}, make_zip=lambda _: download) as cds:
        access, settings = CdsAccess(cds.key, cds.url), {"cds_key": cds.key, "cds_url": cds.url}
        sources = {
            "the CDS": (access, intake.fetch_ngcd, intake.download_and_read, _span("ngcd", days)),
            "a zip": (zipped, intake.import_files, intake.read_zip, f"ngcd {zipped}"),
            "files": (files, intake.import_files, intake.read_files, f"ngcd {files}"),
        }
        for name, (source, store, read, words) in sources.items():
            if count == 1 and name != "the CDS":
                continue
            row = f"NGCD from {name}, {_days(count)}"
            run.measure(row, PYTHON, bare, intake.into_empty_folder, store, source, days)
            run.measure(row, COMMAND, _on_command_line, words, settings)
            run.measure(row, "Reading", bare, intake.into_empty_folder, read, source, days)


def _write_days(folder: Path, content: bytes, days: list[dt.date]) -> tuple[Path, Path]:
    """One file under each date, since making a new one takes far longer than ingesting it."""
    files, zipped = folder / "days", folder / "days.zip"
    files.mkdir()
    with zipfile.ZipFile(zipped, "w") as archive:
        for day in days:
            path = files / file_name(day)
            path.write_bytes(content)
            with netCDF4.Dataset(path, "r+") as file:
                stamp = end_of(day).replace(tzinfo=None)
                file["time"][:] = netCDF4.date2num(stamp, file["time"].units)
            archive.write(path, path.name)
    return files, zipped


def _on_command_line(words: str, settings: dict[str, Any]) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        return time_command(f"ingest {words}", {}, Path(folder), data_dir=folder, **settings)


def _span(source: str, days: list[dt.date]) -> str:
    return f"{source} --start={days[0]} --end={days[-1]}"


def _days(count: int) -> str:
    return "a day" if count == 1 else f"{count} days"
