"""Reads a grid's time steps, cropped and in bounded memory."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from nordrain.backgrounds import refusals
from nordrain.backgrounds.layouts import Indices, Layout
from nordrain.backgrounds.refusals import admit, admit_setting, invalid, quoted
from nordrain.backgrounds.variables import Unit, unit_of
from nordrain.limits import Limits
from nordrain.netcdf import RECHUNK_IT

Cells = NDArray[np.float32]
"""(row, column), NaN where missing."""

BATCH_VALUES = 4_000_000
"""Small steps are read together, or a chunk that spans them would be unpacked for each."""
MAX_PIECES = 16
ROUNDING_MM = 0.1

# Older ERA5 files keep final and preliminary data side by side, each missing where the other is.
_VERSIONS = "expver"


@dataclass(frozen=True)
class Steps:
    variable: xr.DataArray
    layout: Layout
    time_dim: Hashable | None
    unit: Unit
    limits: Limits

    @classmethod
    def of(
        cls, variable: xr.DataArray, layout: Layout, time_dim: Hashable | None, limits: Limits
    ) -> "Steps":
        for dim, size in variable.sizes.items():
            merged = dim == _VERSIONS and size == 2
            if size != 1 and dim not in (time_dim, *layout.dims) and not merged:
                raise invalid(
                    f"{quoted(variable.name)} has {size:,} entries along {quoted(dim)}, which is "
                    "neither its valid time nor its grid. Pick one member, level or forecast, or "
                    "average them."
                )
        if time_dim in layout.dims:
            raise invalid("The time differs from cell to cell. Give one time for each step.")
        return cls(variable, layout, time_dim, unit_of(variable), limits)

    @property
    def rounding_mm(self) -> float:
        """How far below zero rounding and packing can take an amount or a difference."""
        packing = float(self.variable.encoding.get("scale_factor", 0)) * self.unit.millimetres
        return ROUNDING_MM + (0 if self.unit.per_s else abs(packing))

    def read(self, steps: Sequence[int]) -> Iterator[Cells]:
        """Check the sizes now. Then yield each step in mm, or in mm for each `unit.per_s`."""
        admit(len(steps), refusals.MAX_STEPS, "steps in the day", "Sum them to hours first.")
        values = len(steps) * self.layout.size
        admit_setting(values, self.limits, "max_background_values", "values in the day")
        row_runs, column_runs = _runs(self.layout.rows), _runs(self.layout.columns)
        admit(len(row_runs) * len(column_runs), MAX_PIECES, "scattered pieces", "Sort its axes.")
        count = max(BATCH_VALUES // self.layout.size, 1)
        batches = [np.array(steps[at : at + count]) for at in range(0, len(steps), count)]
        self._admit_chunks(batches, len(row_runs) * len(column_runs))
        return self._admitted(batches, row_runs, column_runs)

    def _admitted(
        self, batches: list[Indices], row_runs: list[slice], column_runs: list[slice]
    ) -> Iterator[Cells]:
        rows, columns = _ranks(self.layout.rows), _ranks(self.layout.columns)
        for batch in batches:
            step_runs = _runs(batch)
            block = np.block(
                [[[self._piece(t, y, x) for x in column_runs] for y in row_runs] for t in step_runs]
            )
            for step in _ranks(batch):
                yield block[step][rows][:, columns] * np.float32(self.unit.millimetres)

    def _piece(self, steps: slice, rows: slice, columns: slice) -> Cells:
        """Return (step, row, column)."""
        window = dict(zip((self.time_dim, *self.layout.dims), (steps, rows, columns), strict=True))
        piece = self.variable.variable.isel(window, missing_dims="ignore").load()
        values = piece.transpose(..., *window, missing_dims="ignore").values.astype(np.float32)
        versions = values.reshape(-1, piece.sizes.get(self.time_dim, 1), *values.shape[-2:])
        return np.where(np.isnan(versions[0]), versions[-1], versions[0])

    def _admit_chunks(self, batches: list[Indices], pieces: int) -> None:
        """A chunk is unpacked whole, and each costs memory, however little of it is wanted."""
        chunk = self.variable.encoding.get("preferred_chunks")
        if not chunk:
            return
        wanted = zip(self.layout.dims, (self.layout.rows, self.layout.columns), strict=True)
        across = math.prod(len(np.unique(indices // chunk.get(dim, 1))) for dim, indices in wanted)
        length = chunk.get(self.time_dim, 1)
        along = sum(
            (run.stop - 1) // length - run.start // length + 1
            for batch in batches
            for run in _runs(batch)
        )
        admit(across * along, refusals.MAX_CHUNKS, "chunks in the day", RECHUNK_IT)
        unpacked = max(across, pieces) * along * math.prod(chunk.values())
        allowed = refusals.UNPACKED_PER_VALUE * self.limits.max_background_values
        admit(unpacked, allowed, "values in the day's chunks", RECHUNK_IT)


def _runs(indices: Indices) -> list[slice]:
    """NetCDF reads a slice at once, but a list of indices one by one."""
    ascending = np.sort(indices)
    runs = np.split(ascending, np.flatnonzero(np.diff(ascending) > 1) + 1)
    return [slice(int(run[0]), int(run[-1]) + 1) for run in runs]


def _ranks(indices: Indices) -> Indices:
    return indices.argsort().argsort()
