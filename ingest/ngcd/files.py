"""What an NGCD file's name says."""

from __future__ import annotations

import datetime as dt
import re
from dataclasses import dataclass

from ingest.archive.ngcd import Edition
from ingest.ngcd.product import FIRST_DAY
from ingest.ngcd_amounts import BadFile

EXAMPLE_NAME = "NGCD_RR_type2_version_26.03_20250131.nc"

_NAME = re.compile(
    r"NGCD_RR_type(?P<type>[12])(?:_version_(?P<version>\d\d\.\d\d))?\D*_(?P<date>\d{8})(?!\d)"
)


@dataclass(frozen=True)
class FileName:
    date: dt.date
    edition: Edition

    @classmethod
    def parse(cls, name: str) -> FileName:
        match = _NAME.search(name)
        if not match:
            raise BadFile(
                "its name does not give the type and the date. Files must hold one day and keep "
                f"their own names, as in {EXAMPLE_NAME}"
            )
        try:
            date = dt.date.fromisoformat(match["date"])
        except ValueError:
            raise BadFile(f"{match['date']} in its name is not a date") from None
        if date < FIRST_DAY:
            raise BadFile(f"its name says {date}, but NGCD starts on {FIRST_DAY}")
        edition = Edition(
            "type_1" if match["type"] == "1" else "type_2", match["version"], "prov" in match[0]
        )
        return cls(date, edition)
