"""Where gauge days come from, and which of them are scored."""

import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ingest.readings import gauge_days
from nordrain.errors import InvalidInput, NordrainError
from nordrain.gauges import Background, Gauges, read_points
from nordrain.gauges.merging import without_twins
from nordrain.gauges.series import Series
from nordrain.gauges.validation import OnInvalid
from nordrain.neural_process.weights import Provenance

MIN_GAUGES = 10
TWIN_KM = 1.0
"""A gauge this close to another would give its reading away."""


class CannotScore(NordrainError):
    """There is nothing to score, or a prediction is no distribution."""


@dataclass(frozen=True)
class Day:
    date: dt.date
    gauges: Gauges
    """Without twins, in a random order that the date fixes."""
    background: Background | None


@dataclass(frozen=True)
class Source:
    """Days of gauges, each read only when it is scored."""

    name: str
    dates: Sequence[dt.date]
    gauges: Callable[[dt.date], Gauges]
    background: Callable[[dt.date], Background] | None = None
    warnings: tuple[str, ...] = ()

    def where(self, keep: Callable[[dt.date], bool]) -> "Source":
        return replace(self, dates=list(filter(keep, self.dates)))

    def spread(self, count: int) -> "Source":
        """Keep at most `count` days, evenly spaced."""
        picks = np.linspace(0, len(self.dates) - 1, min(count, len(self.dates))).astype(int)
        return replace(self, dates=[self.dates[pick] for pick in picks])

    def days(self, warn: Callable[[str], None]) -> Iterator[Day]:
        """Yield the days that can be scored, and tell `warn` what is left out."""
        for date in self.dates:
            gauges = self.gauges(date)
            background = self.background(date) if self.background else None
            for line in gauges.warnings + (background.warnings if background else ()):
                warn(f"{date}: {line}")
            single = without_twins(gauges.xy_km, TWIN_KM)
            if single.sum() < MIN_GAUGES:
                warn(f"{date} is not scored: it has fewer than {MIN_GAUGES} gauges.")
            elif background is not None and not len(background):
                warn(f"{date} is not scored: it has no background.")
            else:
                order = np.random.default_rng(date.toordinal()).permutation(np.flatnonzero(single))
                yield Day(date, some(gauges, order), background)


def some(gauges: Gauges, keep: NDArray[np.intp] | NDArray[np.bool_]) -> Gauges:
    xy_km, amount_mm, elevation_m = gauges.xy_km, gauges.amount_mm, gauges.elevation_m
    return Gauges(xy_km[keep], amount_mm[keep], elevation_m[keep], date=gauges.date)


def trained_on(provenance: Provenance, date: dt.date) -> bool:
    return any(first <= date.isoformat() <= last for first, last in provenance.trained_days)


def archive_source(data_dir: Path) -> Source:
    store = gauge_days(data_dir)
    return Source("the archive", store.dates(), lambda date: store.read(date).gauges())


def table_source(
    path: Path, *, background: bool = False, on_invalid: OnInvalid = "raise"
) -> Source:
    """Open a long table in CSV or Parquet, or a folder of stations and observations."""
    table: Path | pd.DataFrame = path
    if path.is_dir():
        table = _read_folder(path)
    elif path.suffix.lower() in (".parquet", ".pq"):
        table = _read_parquet(path)
    series = Series.read(table, on_invalid=on_invalid)
    return Source(
        path.resolve().name,
        series.dates,
        series.gauges,
        series.background if background else None,
        series.warnings,
    )


def _read_folder(folder: Path) -> pd.DataFrame:
    listing, readings = folder / "stations.csv", folder / "observations.parquet"
    try:
        points = read_points(listing)
    except InvalidInput as error:
        raise InvalidInput(f"{listing}: {error}") from None
    rows = _read_parquet(readings)
    if points.ids is None or "station" not in rows:
        raise InvalidInput(f"Both {listing} and {readings} need a column named station.")
    columns = {"lat": points.lat, "lon": points.lon, "elevation_m": points.elevation_m}
    stations = pd.DataFrame(columns, index=pd.Index(points.ids))
    if not stations.index.is_unique:
        repeated = stations.index[stations.index.duplicated()][0]
        raise InvalidInput(f"{listing} lists the station {repeated!r:.40} twice. Remove one.")
    places = stations.reindex(rows.station.astype(str))
    return rows.assign(**{name: places[name].to_numpy() for name in columns})


def _read_parquet(path: Path) -> pd.DataFrame:
    if not path.is_file():
        raise InvalidInput(f"There is no file {path}. Check the path.")
    try:
        return pd.read_parquet(path)
    except ValueError:
        raise InvalidInput(f"{path} is damaged, or is not Parquet. Save it again.") from None
