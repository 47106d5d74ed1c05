"""The unit-scale Gamma's tail and its inverse, by tables: exactly, each costs as much as the model.

Rows run over 1 / sqrt(shape), which must lie between those of `MAX_SHAPE` and `MIN_SHAPE`.
"""

from collections.abc import Callable
from functools import cache, wraps

import numpy as np
import torch
from torch import Tensor

from nordrain.geography.sampling import interpolate

MIN_SHAPE, MAX_SHAPE = 0.25, 400.0
MAX_LOGIT = 21.0
"""The quantiles end at a probability of 1e-9 from either end."""
FEW_PLACES = 10_000
"""For fewer, the exact tail is quicker than making its table."""

_SPREADS = (MAX_SHAPE**-0.5, MIN_SHAPE**-0.5)
_ROWS, _COLUMNS = 256, 1024
_KNEE = 6.0
_BLOCK = 2**18

Function = Callable[[Tensor, Tensor], Tensor]


def _in_blocks(function: Function) -> Function:
    """Keep the many passes over a large map within the processor's cache."""

    @wraps(function)
    def blockwise(shape: Tensor, values: Tensor) -> Tensor:
        if values.numel() <= _BLOCK:
            return function(shape, values)
        shape, values = torch.broadcast_tensors(shape, values)
        blocks = (each.flatten().split(_BLOCK) for each in (shape, values))
        return torch.cat(list(map(function, *blocks))).view(shape.shape)

    return blockwise


@_in_blocks
def quantile(shape: Tensor, tail: Tensor) -> Tensor:
    """Return the value that is exceeded with probability `tail`, within 0.1%."""
    column = _squeezed(tail.logit().clamp_(-MAX_LOGIT, MAX_LOGIT))
    return _look_up(_quantiles(shape.device, shape.dtype), shape, column).exp_().mul_(shape)


@_in_blocks
def tail(shape: Tensor, x: Tensor) -> Tensor:
    """Return the probability of exceeding `x`, within 0.05% of itself."""
    if shape.numel() < FEW_PLACES:
        return torch.special.gammaincc(shape, x)
    log_ratio = (x / shape).log_().clamp_(-1e4, 30)
    column = _squeezed(log_ratio * shape.sqrt())
    rest = _look_up(_tails(shape.device, shape.dtype), shape, column)
    return rest.sub_(_fall(shape, log_ratio)).exp_()


def _fall(shape: Tensor, log_ratio: Tensor) -> Tensor:
    """The steep part of the tail's logarithm. What is left is flat enough for a table."""
    above = log_ratio.clamp(min=0)
    return above.exp().sub_(1).sub_(above).mul_(shape)


def _squeezed(values: Tensor) -> Tensor:
    """Map the line onto -1 to 1, so that the columns lie closest where the curves bend."""
    return values / values.abs().add_(_KNEE)


def _look_up(table: Tensor, shape: Tensor, column: Tensor) -> Tensor:
    low, high = _SPREADS
    row = shape.rsqrt().sub_((low + high) / 2).mul_(2 / (high - low))
    place = torch.view_as_real(torch.complex(column, row))  # pairs them far faster than `stack`
    return interpolate(table[None], place, align_corners=True)


def _axes() -> tuple[Tensor, Tensor]:
    """Return each row's shape, and each column's value before it was squeezed."""
    shape = torch.linspace(*_SPREADS, _ROWS, dtype=torch.float64)[:, None] ** -2
    column = torch.linspace(-1, 1, _COLUMNS, dtype=torch.float64)
    return shape, _KNEE * column / (1 - column.abs()).clamp(min=1e-6)


@cache
def _tails(device: torch.device, dtype: torch.dtype) -> Tensor:
    shape, spreads = _axes()
    log_ratio = spreads / shape.sqrt()
    rest = torch.special.gammaincc(shape, shape * log_ratio.exp()).log() + _fall(shape, log_ratio)
    return rest.nan_to_num(0, 0, 0).to(device, dtype)  # there the fall alone gives 0


@cache
def _quantiles(device: torch.device, dtype: torch.dtype) -> Tensor:
    """Tabulate log(x / shape) by running the CDF forwards and interpolating back."""
    shape, wanted = _axes()
    # A stretched axis that reaches past MAX_LOGIT on both sides for every shape.
    reach = torch.linspace(7, -7, _COLUMNS, dtype=torch.float64) / shape.sqrt()
    log_ratio = torch.where(reach > 0, 3 * (reach / 3).log1p(), reach - reach**2 / 2)
    logits = torch.special.gammaincc(shape, shape * log_ratio.exp()).logit()
    table = [np.interp(wanted, *row) for row in zip(logits.numpy(), log_ratio.numpy(), strict=True)]
    return torch.from_numpy(np.array(table)).to(device, dtype)
