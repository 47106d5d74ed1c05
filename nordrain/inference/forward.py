"""One forward pass: encode each window once, then decode its places in cache-sized blocks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from nordrain.cancellation import stop_if_cancelled
from nordrain.distributions import BernoulliGamma
from nordrain.errors import TooLarge
from nordrain.neural_process.inputs import Context, Places
from nordrain.neural_process.model import CorrConvNP, Encoding

if TYPE_CHECKING:
    from jaxtyping import Float

WINDOW_KM = 2600
"""A wider request is encoded in parts. The whole Nordic grid is one."""
BLOCK_PLACES = 2**16
BLOCK_PAIRS = 2**20
MAX_PAIRS = 300_000_000
"""Places times the gauges just round each: seconds of work, and beyond any real network."""


@dataclass(frozen=True)
class Posterior:
    marginal: BernoulliGamma
    loadings: Float[Tensor, "factor place"]
    """Has no rows unless they were asked for."""


def predict(model: CorrConvNP, context: Context, places: Places, *, loadings: bool) -> Posterior:
    """Predict at the places of a single task."""
    factors = len(model.latent.scales_km) if loadings else 0
    columns = places.xy_km.new_empty(3 + factors, places.xy_km.shape[1])
    if columns.shape[1]:
        _fill(columns, model, context, places)
    return Posterior(BernoulliGamma(*columns[:3]), columns[3:])


def _fill(columns: Tensor, model: CorrConvNP, context: Context, places: Places) -> None:
    x_km, y_km = places.xy_km[0].unbind(1)
    low_km, high_km = torch.tensor([axis_km.aminmax() for axis_km in (x_km, y_km)]).T
    if (high_km - low_km).max() > WINDOW_KM:
        axis = int((high_km - low_km).argmax())
        lower = places.xy_km[0, :, axis] < (low_km[axis] + high_km[axis]) / 2
        for half in (lower, ~lower):
            part = columns[:, half]
            _fill(part, model, context, places[half])
            columns[:, half] = part
        return

    stop_if_cancelled()
    encoding = model.encode(context, model.core_around(low_km, high_km))
    for block in _blocks(encoding, places):
        stop_if_cancelled()
        prediction = model.decode(encoding, places[block])
        for column, values in zip(columns, vars(prediction.marginal).values(), strict=False):
            column[block] = values
        if len(columns) > 3:
            columns[3:, block] = model.loadings(encoding, prediction).T


def _blocks(encoding: Encoding, places: Places) -> Iterator[slice]:
    """Cut the places into blocks, which are shorter where gauges crowd."""
    count, neighbours = places.xy_km.shape[1], encoding.messages.neighbours
    crowd = int(neighbours.counts.max())
    if crowd * BLOCK_PLACES <= 4 * BLOCK_PAIRS:
        size = BLOCK_PLACES
    else:
        size = max(BLOCK_PAIRS // crowd, 1)
        pairs = int(neighbours.count(encoding.lattice.surround(places.xy_km)).sum())
        if pairs > MAX_PAIRS:
            raise TooLarge(
                f"The places and the gauges close to them make {pairs:,} pairs, and the limit is "
                f"{MAX_PAIRS:,}. Ask for fewer places in one call."
            )
    return (slice(start, start + size) for start in range(0, count, size))
