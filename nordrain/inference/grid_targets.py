"""The places of a map: its cells, in tiles that each fill one square of the model's lattice."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from nordrain.geography import land
from nordrain.geography.grid import Grid
from nordrain.geography.projection import Floats
from nordrain.inference import search
from nordrain.inference.targets import Layer
from nordrain.neural_process.latent import Noise
from nordrain.neural_process.places import Places, Tiles

if TYPE_CHECKING:
    from jaxtyping import Float


class GridTargets:
    """Places run by tile, then row, then column. Tiles that are wholly masked are left out.

    The map is padded to whole tiles. A strip is one row of one tile: moving strips, and not cells,
    is what makes the way between the two orders quick.
    """

    def __init__(self, grid: Grid, spacing_km: float, *, mask: bool, device: torch.device) -> None:
        self.shape: tuple[int, ...] = grid.shape
        step_km = grid.resolution_km
        self.side = side = 1 if spacing_km % step_km else int(spacing_km / step_km)
        self.x_km, self.across = _padded(grid.x_km, step_km, side)
        self.y_km, down = _padded(grid.y_km, -step_km, side)
        shown = np.zeros((len(self.y_km), len(self.x_km)), bool)
        shown[down, self.across] = land.near_land(grid.x_km, grid.y_km) if mask else True
        self.shown = torch.from_numpy(shown[down, self.across])

        columns = len(self.x_km) // side
        row, column = np.nonzero(shown.reshape(-1, side, columns, side).max(1).max(2))
        strip_in_map = (row[:, None] * side + np.arange(side)) * columns + column[:, None]
        self.strip_in_map = torch.from_numpy(strip_in_map.ravel()).to(device)
        strip_in_tiles = np.zeros((len(self.y_km), columns), np.int64)
        strip_in_tiles.ravel()[strip_in_map.ravel()] = np.arange(strip_in_map.size)
        self.strip_in_tiles = torch.from_numpy(strip_in_tiles[down].ravel())

        first_km = np.stack([self.x_km[column * side], self.y_km[row * side]], axis=1)
        self.first_km = torch.from_numpy(first_km).to(device, torch.float32)
        steps_km = step_km * torch.arange(side, dtype=torch.float32, device=device)
        self.within_km = torch.cartesian_prod(-steps_km, steps_km).flip(1)

    @property
    def xy_km(self) -> Float[Tensor, "place 2"]:
        """Made on demand, since the model needs only each tile's first cell."""
        return self.first_km.repeat(1, self.side**2).add_(self.within_km.flatten()).reshape(-1, 2)

    def places(self, height_m: Float[Tensor, " place"]) -> Places:
        if self.side == 1:
            return Places(self.first_km[None], height_m[None])
        return Tiles(self.first_km[None], height_m.view(1, -1, self.side**2), self.within_km)

    def scores(self, noise: Noise, loadings: Float[Tensor, "factor place"]) -> Tensor:
        axes_km = (torch.from_numpy(axis).to(loadings.device) for axis in (self.x_km, self.y_km))
        scores = loadings.new_zeros(loadings.shape[1])
        for field, loading in zip(noise.on_grid(*axes_km), loadings, strict=True):
            scores.addcmul_(self._by_tile(field), loading)
        return scores

    def distance_km(self, gauges: KDTree) -> Tensor:
        on_map_km = search.distance_on_grid_km(gauges, self.x_km, self.y_km)
        return self._by_tile(torch.from_numpy(on_map_km))

    def lay_out(self, values: Float[Tensor, " place"], layer: Layer) -> None:
        if not len(values):
            layer.fill(np.nan)
            return
        strips = values.cpu().view(-1, self.side).index_select(0, self.strip_in_tiles)
        on_map = strips.view(len(layer), -1)[:, self.across]
        torch.where(self.shown, on_map, on_map.new_tensor(np.nan), out=torch.from_numpy(layer))

    def _by_tile(self, on_map: Float[Tensor, "y x"]) -> Float[Tensor, " place"]:
        strips = self.strip_in_map.to(on_map.device)
        return on_map.view(-1, self.side).index_select(0, strips).flatten()


def _padded(axis_km: Floats, step_km: int, side: int) -> tuple[Floats, slice]:
    """Extend an axis to whole tiles, and say where in it the original lies."""
    tile_km = abs(step_km) * side
    # Nodes lie half a spacing from the origin, and a cell on a node belongs to the square above it.
    rank = int((axis_km[0] - tile_km / 2) % tile_km // abs(step_km))
    before = rank if step_km > 0 else side - 1 - rank
    count = -(-(before + len(axis_km)) // side) * side
    return axis_km[0] + step_km * (np.arange(count) - before), slice(before, before + len(axis_km))
