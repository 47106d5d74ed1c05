"""The places of an answer: loose points, or the scattered tiles that cover some areas."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial import KDTree
from torch import Tensor

from nordrain.geography.projection import Floats
from nordrain.inference import search
from nordrain.neural_process.latent import Noise
from nordrain.neural_process.places import Places

if TYPE_CHECKING:
    from jaxtyping import Float

Layer = NDArray[np.float32]
BLOCK_TILES = 128


class Targets(Protocol):
    @property
    def xy_km(self) -> Float[Tensor, "place 2"]: ...

    @property
    def shape(self) -> tuple[int, ...]: ...

    def places(self, height_m: Float[Tensor, " place"]) -> Places:
        """Return them as the model takes them."""

    def scores(self, noise: Noise, loadings: Float[Tensor, "factor place"]) -> Tensor:
        """Return the latent at each place: its loadings times the noise there."""

    def distance_km(self, gauges: KDTree) -> Tensor:
        """Return the distance from each place to the nearest gauge."""

    def lay_out(self, values: Float[Tensor, " place"], layer: Layer) -> None:
        """Write one value for each place into an array of this shape."""


class PointTargets:
    def __init__(self, xy_km: Float[Tensor, "place 2"]) -> None:
        self.xy_km = xy_km
        self.shape: tuple[int, ...] = (len(xy_km),)

    def places(self, height_m: Float[Tensor, " place"]) -> Places:
        return Places(self.xy_km[None], height_m[None])

    def scores(self, noise: Noise, loadings: Float[Tensor, "factor place"]) -> Tensor:
        return noise.at(self.xy_km).mul_(loadings).sum(0)

    def distance_km(self, gauges: KDTree) -> Tensor:
        return torch.from_numpy(search.distance_km(gauges, self.xy_km.cpu().numpy()))

    def lay_out(self, values: Float[Tensor, " place"], layer: Layer) -> None:
        layer[:] = values.cpu().numpy()


class TileTargets(PointTargets):
    """The 1 km cells of equal squares, by square, then row from the south, then column."""

    def __init__(self, corners_km: Floats, side_km: int, device: torch.device) -> None:
        corners = torch.from_numpy(corners_km).to(device)
        self.centres_km = torch.arange(side_km, dtype=corners.dtype, device=device) + 0.5
        within_km = torch.cartesian_prod(self.centres_km, self.centres_km).flip(1)
        super().__init__((corners.float()[:, None] + within_km.float()).flatten(0, 1))
        self.west_km, self.column = corners[:, 0].unique(return_inverse=True)
        self.south_km, self.row = corners[:, 1].unique(return_inverse=True)

    def scores(self, noise: Noise, loadings: Float[Tensor, "factor place"]) -> Tensor:
        """A wave in a cell is the wave at the corner times a turn that all tiles share.

        So sines are needed only along the axes, and the sum over waves is a matrix product.
        """
        by_column = _turns(noise.x_per_km, self.west_km)
        by_row = _turns(noise.y_per_km, self.south_km)
        by_row *= torch.polar(noise.amplitude.float(), noise.phase.float())
        across, up = (_turns(k, -self.centres_km) for k in (noise.x_per_km, noise.y_per_km))
        # Re(a b) is the dot product of a and the conjugate of b, hence the minus above.
        within = _as_pairs((up[:, None] * across).flatten(0, 1)).mT.contiguous()

        weights = loadings.unflatten(1, (len(self.row), -1))
        scores = loadings.new_empty(weights.shape[1:])
        for start in range(0, len(scores), BLOCK_TILES):
            block = slice(start, start + BLOCK_TILES)
            at_corner = by_column.index_select(0, self.column[block])
            at_corner *= by_row.index_select(0, self.row[block])
            torch.sum((_as_pairs(at_corner) @ within).mul_(weights[:, block]), 0, out=scores[block])
        return scores.flatten()


def _turns(per_km: Float[Tensor, "factor wave"], axis_km: Tensor) -> Tensor:
    """Return exp(i k x) as (x, factor, wave)."""
    phase = axis_km[:, None, None] * per_km
    return torch.complex(phase.cos().float(), phase.sin().float())


def _as_pairs(turns: Tensor) -> Float[Tensor, "factor x 2*wave"]:
    return torch.view_as_real(turns).flatten(2).transpose(0, 1)
