"""What a run did. `str()` of a report is written for the operator."""

import datetime as dt
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from ingest.wording import describe_days, some


@dataclass
class IngestReport:
    stored: list[dt.date] = field(default_factory=list)
    """New days, and days replaced by a newer version."""
    unchanged: list[dt.date] = field(default_factory=list)
    not_offered: list[dt.date] = field(default_factory=list)
    """Days that the CDS's catalogue does not list."""
    left_out: list[dt.date] = field(default_factory=list)
    """Days that it lists, and then did not deliver."""
    pending: list[dt.date] = field(default_factory=list)
    """Days whose turn had not come, or whose job had not ended, when the run did."""
    problems: list[str] = field(default_factory=list)
    """One message for each failed job and each refused file."""
    ignored: list[str] = field(default_factory=list)
    """Files that are something else, such as NGCD's temperatures."""
    newest_offered: dt.date | None = None

    @property
    def failed(self) -> bool:
        """Whether something went wrong, as opposed to taking its time."""
        return bool(self.problems or self.left_out)

    @property
    def ok(self) -> bool:
        """Whether the archive now holds everything that was asked for."""
        return not (self.failed or self.not_offered or self.pending)

    def tidied(self) -> Self:
        """The same, with each list of days in order and without repeats."""
        return replace(
            self,
            stored=sorted(set(self.stored)),
            unchanged=sorted(set(self.unchanged) - set(self.stored)),
            left_out=sorted(self.left_out),
            pending=sorted(self.pending),
        )

    def __str__(self) -> str:
        lines = [f"Stored {describe_days(self.stored)}."]
        if self.unchanged:
            lines.append(f"Already held {describe_days(self.unchanged)}.")
        if self.not_offered:
            lines.append(
                f"The CDS does not offer {describe_days(self.not_offered)}. Its newest day is "
                f"{self.newest_offered}: NGCD comes out twice a year, 3 to 9 months behind."
            )
        if self.left_out:
            lines.append(
                f"The CDS left out {describe_days(self.left_out)}, and gave no reason. "
                "The next run asks again."
            )
        if self.pending:
            lines.append(
                f"Still waiting for {describe_days(self.pending)}. Run again later: jobs that are "
                "in the CDS's queue keep their place, and are resumed."
            )
        if self.ignored:
            lines.append(f"Ignored, as not NGCD precipitation: {some(self.ignored)}.")
        return "\n".join(lines + self.problems)


@dataclass(frozen=True)
class ExportReport:
    path: Path
    written: list[dt.date]
    missing: list[dt.date]
    """Days that the archive lacks. The file has them as missing values."""

    def __str__(self) -> str:
        lines = [f"Wrote {describe_days(self.written)} to {self.path}."]
        if self.missing:
            lines.append(f"Not in the archive, so missing in it: {describe_days(self.missing)}.")
        return "\n".join(lines)
