"""Parsers for what the Nordic weather services publish: bytes in, readings out, no network.

Each one names a reading by the date on which its day ends, and turns codes into millimetres.
A document of another kind raises InvalidInput. A bad row becomes a reading with a `fault`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    title: str
    country: str
    credit: str
    names_day_by_start: bool = False


PROVIDERS = {
    "dmi": Provider("DMI", "Denmark", "Danish gauges: DMI, CC BY 4.0, summed from hours"),
    "fmi": Provider("FMI", "Finland", "Finnish gauges: FMI, CC BY 4.0", names_day_by_start=True),
    "frost": Provider("Frost", "Norway", "Norwegian gauges: MET Norway, CC BY 4.0"),
    "smhi": Provider("SMHI", "Sweden", "Swedish gauges: SMHI, CC BY 4.0", names_day_by_start=True),
}
