"""A map is computed in tiles, which must not show in the answer."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from nordrain.geography import land
from nordrain.geography.grid import Extent, Grid
from nordrain.inference.grid_targets import GridTargets
from nordrain.neural_process.lattice import Lattice

COAST_KM = (4001, 4043, 4090, 4122)
CPU = torch.device("cpu")


@pytest.mark.parametrize("spacing_km", [8.0, 5.0, 12.0, 2.5])
@pytest.mark.parametrize("resolution_km", [1, 2, 3, 4, 20])
def test_every_cell_gets_its_own_value_and_lies_in_its_tiles_square(spacing_km, resolution_km):
    grid = Grid(COAST_KM, resolution_km)
    targets = GridTargets(grid, spacing_km, mask=True, device=CPU)
    shown = land.near_land(grid.x_km, grid.y_km)
    assert 0 < shown.mean() < 1
    for axis_km, expected_km in zip(
        targets.xy_km.T, np.meshgrid(grid.x_km, grid.y_km), strict=True
    ):
        layer = np.empty(grid.shape, np.float32)
        targets.lay_out(axis_km.contiguous(), layer)
        np.testing.assert_array_equal(layer, np.where(shown, expected_km, np.nan))

    first, count = (int(km // spacing_km) for km in (3950, 250))
    lattice, table = Lattice(spacing_km, first, first, count, count), torch.rand(count**2, 2)
    by_tile = targets.places(targets.xy_km[:, 0].contiguous()).stencil(lattice)
    expected = lattice.surround(targets.xy_km[None]).gather(table)
    torch.testing.assert_close(by_tile.gather(table), expected, atol=1e-3, rtol=0)
    torch.testing.assert_close(by_tile.gather_rows(table).T, expected, atol=1e-3, rtol=0)


def test_places_without_terrain_are_counted_among_the_cells_shown(downscaler, gauges):
    flat = downscaler.terrain.raster_m[:1, :1]
    elsewhere = replace(downscaler, terrain=replace(downscaler.terrain, raster_m=flat))
    grid = elsewhere.grid(gauges, bbox=Extent(*COAST_KM))
    assert f"no terrain for {int(grid.mean_mm.count()):,} of" in " ".join(grid.warnings)
