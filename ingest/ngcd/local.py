"""Importing NGCD files that a user already has."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ingest.archive import ngcd_days
from ingest.ngcd.entries import Entry, file_entry, zip_entries
from ingest.ngcd.files import EXAMPLE_NAME
from ingest.ngcd.intake import Intake
from ingest.ngcd.reports import IngestReport
from ingest.ngcd_amounts import BadFile
from nordrain.errors import InvalidInput


def import_ngcd(data_dir: Path, paths: Iterable[Path]) -> IngestReport:
    """Store the days in `paths`: `.nc` files, zips of them, or folders of either.

    Raises InvalidInput if a path does not exist, and ArchiveError if the archive cannot be
    written. A file that is refused is listed in the report.
    """
    files, report = _files(paths), IngestReport()
    intake = Intake(ngcd_days(data_dir), report)
    intake.take(_entries(files, intake))
    if not (report.stored or report.unchanged or report.problems):
        report.problems.append(f"Found no NGCD precipitation: no file like {EXAMPLE_NAME}.")
    return report.tidied()


def _entries(files: list[Path], intake: Intake) -> Iterator[Entry]:
    for path in files:
        if path.suffix.lower() != ".zip":
            yield file_entry(path)
            continue
        try:
            yield from zip_entries(path, intake.refuse)
        except BadFile as error:
            intake.refuse(str(path), error)


def _files(paths: Iterable[Path]) -> list[Path]:
    files: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise InvalidInput(f"{path} does not exist. Give .nc files, .zip files or folders.")
        files += sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    return files
