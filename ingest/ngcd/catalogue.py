"""Which days the CDS offers, in which versions, and how to ask for them.

All of it is read from the dataset's constraints: a list of blocks, each of which maps request keys
to values that may be combined freely. Keys and versions have come and gone over the years.
"""

from __future__ import annotations

import datetime as dt
import itertools
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from ingest.archive.ngcd import Edition, Method

Block = Mapping[str, list[str]]

_DATE_KEYS = ("year", "month", "day")
# What to take where a key offers a choice. Any other key gets its first value.
_PREFERRED = ("consolidated", "zip", "netcdf")


@dataclass(frozen=True)
class Offer:
    edition: Edition
    keys: tuple[tuple[str, str], ...]
    """The request, but for its dates."""


@dataclass(frozen=True)
class Batch:
    """What one job asks for: days of one month, since the CDS multiplies years, months and days."""

    offer: Offer
    dates: tuple[dt.date, ...]

    @property
    def request(self) -> dict[str, list[str]]:
        return {key: [value] for key, value in self.offer.keys} | {
            "year": [f"{self.dates[0]:%Y}"],
            "month": [f"{self.dates[0]:%m}"],
            "day": [f"{date:%d}" for date in self.dates],
        }

    def halves(self) -> list[Batch]:
        middle = len(self.dates) // 2
        return [replace(self, dates=self.dates[:middle]), replace(self, dates=self.dates[middle:])]


def best_offers(blocks: Iterable[Block], method: Method) -> dict[dt.date, Offer]:
    """For each day of precipitation on offer, its best edition."""
    offers = [
        (_offer(block, method), block)
        for block in blocks
        if "precipitation" in block.get("variable", [])
        and method in block.get("spatial_interpolation_method", [])
    ]
    offers.sort(key=lambda pair: pair[0].edition.rank)
    return {date: offer for offer, block in offers for date in _dates(block)}


def monthly_batches(wanted: Mapping[dt.date, Offer]) -> list[Batch]:
    """Newest first, so that after a release the new days do not wait for the revised ones."""
    groups: dict[tuple[Offer, int, int], list[dt.date]] = {}
    for date in sorted(wanted):
        groups.setdefault((wanted[date], date.year, date.month), []).append(date)
    return [Batch(offer, tuple(dates)) for (offer, _, _), dates in reversed(groups.items())]


def _offer(block: Block, method: Method) -> Offer:
    keys = {
        key: next((value for value in _PREFERRED if value in values), values[0])
        for key, values in block.items()
        if values and key not in _DATE_KEYS
    } | {"variable": "precipitation", "spatial_interpolation_method": method}
    version = None
    if "version" in keys:
        keys["version"] = max(block["version"])
        version = keys["version"].replace("_", ".")
    edition = Edition(method, version, keys.get("product_type") == "provisional")
    return Offer(edition, tuple(sorted(keys.items())))


def _dates(block: Block) -> list[dt.date]:
    dates = []
    for year, month, day in itertools.product(*(block.get(key, []) for key in _DATE_KEYS)):
        with suppress(ValueError):  # a block may list the 31st beside February
            dates.append(dt.date(int(year), int(month), int(day)))
    return dates
