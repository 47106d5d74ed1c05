"""The job that turns stored readings into stored maps, wherever the two disagree."""

import datetime as dt
import logging
from dataclasses import replace
from typing import ClassVar

import numpy as np

from ingest.archive import DamagedDay, Info, NoSuchDay, analysis_days
from ingest.readings import GaugeDay, gauge_days
from ingest.wording import describe_days
from nordrain.downscaler import Downscaler
from nordrain.errors import NordrainError
from nordrain.geography.grid import Grid
from nordrain.limits import Limits
from nordrain.options import Options
from nordrain.providers.days import DAY, last_ended
from nordrain.stored.day import to_store
from nordrain.stored.fields import STORED_FIELDS
from service.models import Models
from service.settings import PREFIX, Settings
from service.worker.gauges import GaugeFetch, Progress
from service.worker.records import Record, Records
from service.worker.schedule import Outcome, Run

CHECK_QUANTILES = (0.05, 0.5, 0.95)
"""Kept with each gauge, to show what the others led one to expect there."""
MAX_FAILED_DAYS = 5
"""By then the fault is hardly the days' own."""

log = logging.getLogger(__name__)


class Analysis:
    name: ClassVar[str] = "analysis"

    def __init__(self, settings: Settings, models: Models) -> None:
        self._settings, self._models = settings, models
        self._maps = analysis_days(settings.data_dir)
        self._readings = gauge_days(settings.data_dir)
        self._records = Records(settings.data_dir)
        self._region = _region(settings)

    def occasion(self, record: Record, now: dt.datetime) -> str | None:
        fetch = self._records.read(GaugeFetch.name)
        if not (fetch.finished and fetch.memo):
            return None
        return f"gauges of {fetch.finished}, {self._models.get().version}, {self._region}"

    def run(self, run: Run) -> Outcome:
        progress = Progress.model_validate(self._records.read(GaugeFetch.name).memo)
        keep_days = self._settings.keep_analyses_days
        oldest = last_ended(run.now) - (keep_days - 1) * DAY if keep_days else dt.date.min
        # First, so that a full disk gets room.
        for date in self._maps.dates():
            if date < oldest:
                self._maps.remove(date)

        # The operator's limits are for callers.
        downscaler = replace(self._models.get(), limits=Limits())
        made: list[dt.date] = []
        errors: list[str] = []
        for date in reversed(self._readings.dates()):
            if date < oldest or date not in progress.days or len(errors) == MAX_FAILED_DAYS:
                continue
            run.check()
            try:
                if self.update(date, date not in progress.open_since, downscaler, run):
                    made.append(date)
            except NordrainError as error:
                errors.append(f"{date}: {error}")
        return Outcome(f"Mapped {describe_days(made)}.", errors)

    def update(self, date: dt.date, final: bool, downscaler: Downscaler, run: Run) -> bool:
        """Map the day if its stored map is out of date, and return whether it was."""
        stored = self._stored_info(date)
        if stored.get("final") and not self._fetched_since_mapped(date):
            return False
        day = self._readings.read(date)
        basis: Info = {"readings": day.checksum, "final": final or stored.get("final", False)}
        made_with = {"model": downscaler.version, "region": self._region}
        # A new model or region rewrites no history.
        compared = basis if stored.get("final") else basis | made_with
        if compared.items() <= stored.items():
            return False

        gauges = day.gauges()
        # From every gauge, suspect or not: a real cloudburst looks just like a fault.
        grid = downscaler.grid(
            gauges,
            bbox=self._settings.analysis_bbox,
            resolution_km=self._settings.analysis_resolution_km,
            fields=STORED_FIELDS,
        )
        dataset = to_store(grid, downscaler.check(gauges, quantiles=CHECK_QUANTILES))
        revision = stored.get("revision", 0) + 1
        about = {"revision": revision, "made_at": f"{run.now:%Y-%m-%dT%H:%M:%SZ}"}
        run.check()
        self._maps.publish(date, dataset, about | basis | made_with | {"sources": _sources(day)})
        log.info("Stored revision %d of the map of %s, from %d gauges.", revision, date, day.count)
        return True

    def _stored_info(self, date: dt.date) -> Info:
        try:
            return self._maps.info(date)
        except (NoSuchDay, DamagedDay):
            return {}

    def _fetched_since_mapped(self, date: dt.date) -> bool:
        """Spares each run the reading of years of final days."""
        return self._readings.path(date).stat().st_mtime >= self._maps.path(date).stat().st_mtime


def _sources(day: GaugeDay) -> Info:
    return {
        name: {"state": source.state, "gauges": len(source.readings)}
        for name, source in day.sources.items()
    }


def _region(settings: Settings) -> str:
    """Name the maps' grid. One that cannot be computed is refused now, not every morning."""
    bbox, resolution_km = settings.analysis_bbox, settings.analysis_resolution_km
    try:
        grid = Grid.covering(bbox, np.empty((0, 2)), resolution_km)
        Limits().admit_grid(grid, Options(fields=STORED_FIELDS))
    except NordrainError as error:
        raise NordrainError(f"{PREFIX}ANALYSIS_BBOX cannot be mapped: {error}") from None
    return f"{bbox if isinstance(bbox, str) else ','.join(map(str, bbox))} at {resolution_km} km"
