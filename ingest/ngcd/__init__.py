"""NGCD, MET Norway's gridded daily precipitation: into the archive, and out again."""

from ingest.ngcd.access import CdsAccess
from ingest.ngcd.cds import CdsError
from ingest.ngcd.export import export_ngcd
from ingest.ngcd.fetch import ingest_ngcd, update_ngcd
from ingest.ngcd.local import import_ngcd
from ingest.ngcd.patience import Patience
from ingest.ngcd.reports import ExportReport, IngestReport

__all__ = [
    "CdsAccess",
    "CdsError",
    "ExportReport",
    "IngestReport",
    "Patience",
    "export_ngcd",
    "import_ngcd",
    "ingest_ngcd",
    "update_ngcd",
]
