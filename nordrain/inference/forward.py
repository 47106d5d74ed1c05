"""One forward pass: encode each window once, then decode its places in cache-sized blocks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from torch import Tensor

from nordrain.cancellation import stop_if_cancelled
from nordrain.distributions import BernoulliGamma
from nordrain.errors import TooLarge
from nordrain.neural_process.inputs import Context
from nordrain.neural_process.model import CorrConvNP, Encoding
from nordrain.neural_process.places import Places

if TYPE_CHECKING:
    from jaxtyping import Float

WINDOW_KM = 2600
"""A wider request is encoded in parts. The whole Nordic grid is one."""
BLOCK_PLACES = 2**17
BLOCK_PAIRS = 2**18
MAX_PAIRS = 300_000_000
"""Places times the gauges just round each: seconds of work, and beyond any real network."""


@dataclass(frozen=True)
class Posterior:
    marginal: BernoulliGamma
    loadings: Float[Tensor, "factor place"]
    """Has no rows unless they were asked for."""


def predict(model: CorrConvNP, context: Context, places: Places, *, loadings: bool) -> Posterior:
    """Predict at the places of a single task."""
    count = 3 + (len(model.latent.scales_km) if loadings else 0)
    columns = _columns(model, context, places, count).flatten(1)
    return Posterior(BernoulliGamma(*columns[:3]), columns[3:])


def _columns(
    model: CorrConvNP, context: Context, places: Places, count: int
) -> Float[Tensor, "column place cell"]:
    """Return the three parameters, and then any loadings."""
    size = count, places.xy_km.shape[1], places.cells
    if not size[1]:
        return places.xy_km.new_empty(size)
    low_km, high_km = places.bounds_km()
    if (high_km - low_km).max() > WINDOW_KM:
        axis = int((high_km - low_km).argmax())
        along_km = places.xy_km[0, :, axis]
        lower = along_km < (along_km.min() + along_km.max()) / 2
        columns = places.xy_km.new_empty(size)
        for half in (lower, ~lower):
            columns[:, half] = _columns(model, context, places[half], count)
        return columns

    stop_if_cancelled()
    encoding = model.encode(context, model.core_around(low_km, high_km))
    columns = places.xy_km.new_empty(size)  # only now, so as to reuse what the encoder has freed
    for block in _blocks(encoding, places):
        stop_if_cancelled()
        prediction = model.decode(encoding, places[block])
        filled = columns[:, block].view(count, -1)
        for column, values in zip(filled, vars(prediction.marginal).values(), strict=False):
            column.copy_(values)
        if count > 3:
            filled[3:] = model.loadings(encoding, prediction).T
    return columns


def _blocks(encoding: Encoding, places: Places) -> Iterator[slice]:
    """Cut the places into blocks, and halve those where gauges crowd.

    That gives few different sizes. A convolution compiles a kernel for each new one.
    """
    nearby = encoding.messages.neighbours.count(encoding.lattice.nodes_around(places.xy_km))
    pairs = nearby.cpu().numpy() * places.cells
    if pairs.sum() > MAX_PAIRS:
        raise TooLarge(
            f"The places and the gauges close to them make {pairs.sum():,} pairs, and the limit is "
            f"{MAX_PAIRS:,}. Ask for fewer places in one call."
        )
    start = 0
    while start < len(pairs):
        size = max(BLOCK_PLACES // places.cells, 1)
        while size > 1 and pairs[start : start + size].sum() > BLOCK_PAIRS:
            size //= 2
        yield slice(start, start + size)
        start += size
