"""The tables that make up one input of several files."""

import datetime as dt
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from nordrain.errors import InvalidInput, TooLarge
from nordrain.gauges.observations import Gauges
from nordrain.gauges.table import DEFAULT_LIMITS, Table
from nordrain.gauges.validation import OnInvalid
from nordrain.limits import Limits


@dataclass(frozen=True)
class Batch:
    """The rows of one file, or all that came from one provider."""

    table: Table
    name: str = ""
    """Starts each message about its rows. Empty if there is nothing to tell it from."""
    credits: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """What to say of how its days were read."""

    def gauges(
        self, date: dt.date | None, on_invalid: OnInvalid, limits: Limits = DEFAULT_LIMITS
    ) -> Gauges:
        """Return a day's gauges, which may be none."""
        with naming(self.name):
            gauges = Gauges.from_table(
                self.table, date=date, on_invalid=on_invalid, limits=limits, allow_empty=True
            )
        warnings = tuple(named(self.name, line) for line in gauges.warnings)
        if not len(gauges):
            return replace(gauges, warnings=warnings)
        return replace(gauges, warnings=self.notes + warnings, credits=self.credits)


def named(name: str, message: str) -> str:
    return f"{name}: {message}" if name else message


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Say in any refusal which file is meant."""
    try:
        yield
    except InvalidInput as error:
        faults = [replace(fault, message=named(name, fault.message)) for fault in error.faults]
        raise InvalidInput(named(name, str(error)), faults) from None
    except TooLarge as error:
        raise TooLarge(named(name, str(error))) from None
