"""What torch lacks of the unit-scale Gamma: a CDF with a gradient in the shape, and its inverse."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

MIN_SHAPE, MAX_SHAPE = 0.25, 400.0
MAX_SCORE = 6.0
"""The quantile table ends at this normal score, a probability of 1e-9 from either end."""

# In 1 / sqrt(shape) and the normal score, log(x / shape) is nearly bilinear.
_SPREADS = (MAX_SHAPE**-0.5, MIN_SHAPE**-0.5)
_TABLE_SIZE = (256, 1024)


class _Cdf(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, shape: Tensor, x: Tensor) -> Tensor:
        ctx.save_for_backward(shape, x)
        return torch.special.gammainc(shape, x)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor]:
        shape, x = ctx.saved_tensors
        step = 0.01 * shape.sqrt()  # the CDF moves on the scale of the standard deviation
        above, below = (torch.special.gammainc(shape + sign * step, x) for sign in (1, -1))
        density = torch.where(x > 0, log_density(shape, x).exp(), 0)
        return upstream * (above - below) / (2 * step), upstream * density


def log_density(shape: Tensor, x: Tensor) -> Tensor:
    return (shape - 1) * x.log() - x - shape.lgamma()


def cdf(shape: Tensor, x: Tensor) -> Tensor:
    return _Cdf.apply(*torch.broadcast_tensors(shape, x))


def quantile(shape: Tensor, score: Tensor) -> Tensor:
    """Return the quantile at the probability whose normal score is `score`, within 0.05%.

    The shape must lie between `MIN_SHAPE` and `MAX_SHAPE`.
    """
    low, high = _SPREADS
    row = shape.rsqrt().sub_((low + high) / 2).mul_(2 / (high - low))
    place = torch.stack(torch.broadcast_tensors(score / MAX_SCORE, row), dim=-1)
    log_ratio = functional.grid_sample(
        _table(shape.device, shape.dtype),
        place.view(1, 1, -1, 2),
        padding_mode="border",
        align_corners=True,
    )
    return log_ratio.view(place.shape[:-1]).exp_().mul_(shape)


@cache
def _table(device: torch.device, dtype: torch.dtype) -> Tensor:
    """Tabulate log(x / shape) by running the CDF forwards and interpolating back."""
    rows, columns = _TABLE_SIZE
    shape = torch.linspace(*_SPREADS, rows, dtype=torch.float64)[:, None] ** -2
    # A stretched axis that reaches past MAX_SCORE on both sides for every shape.
    stretch = torch.linspace(-1, 1, columns, dtype=torch.float64) * (MAX_SCORE + 1)
    reach = stretch / shape.sqrt()
    log_ratio = torch.where(reach > 0, 3 * (reach / 3).log1p(), reach - reach**2 / 2)
    x = shape * log_ratio.exp()
    scores = torch.where(
        reach > 0,
        -torch.special.ndtri(torch.special.gammaincc(shape, x)),
        torch.special.ndtri(torch.special.gammainc(shape, x)),
    )
    wanted = np.linspace(-MAX_SCORE, MAX_SCORE, columns)
    table = [np.interp(wanted, *row) for row in zip(scores.numpy(), log_ratio.numpy(), strict=True)]
    return torch.from_numpy(np.array(table)).to(device, dtype)[None, None]
