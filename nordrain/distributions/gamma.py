"""What torch lacks of the unit-scale Gamma: a CDF with a gradient in the shape."""

from typing import Any

import torch
from torch import Tensor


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
