"""The sums over nodes that take most of the time of a low-rank KL."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.nn.functional import conv2d
from torch.nn.grad import conv2d_weight

if TYPE_CHECKING:
    from jaxtyping import Float

BLOCK = 2**18
"""Small tasks are taken together, up to this many numbers, which should stay in the cache."""


def weighted_gram(
    left: Float[Tensor, "task node feature"],
    weight: Float[Tensor, "task node channel"],
    right: Float[Tensor, "task node feature"],
) -> Float[Tensor, "task channel feature feature"]:
    """Return einsum("tnf,tnc,tng->tcfg"), keeping no node x channel x feature array."""
    return _WeightedGram.apply(left, weight, right)


class _WeightedGram(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, weight: Tensor, right: Tensor) -> Tensor:
        ctx.save_for_backward(left, weight, right)
        ctx.symmetric = left is right
        grams = [
            _over_nodes(_outer(weight[at], left[at]), right[at]) for at in _blocks(left, weight)
        ]
        return torch.cat(grams).unflatten(1, (weight.shape[2], -1))

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        left, weight, right = ctx.saved_tensors
        to_left, to_weight, to_right = map(torch.empty_like, ctx.saved_tensors)
        # With one tensor on both sides, each gets the same gradient, which saves a product.
        upstream = ((upstream + upstream.mT) / 2 if ctx.symmetric else upstream).flatten(1, 2)
        for at in _blocks(left, weight):
            if not ctx.symmetric:
                to_right[at] = _at_nodes(_outer(weight[at], left[at]), upstream[at].mT)
            to_outer = _at_nodes(right[at], upstream[at]).unflatten(2, (weight.shape[2], -1))
            to_weight[at] = (left[at][:, :, None] @ to_outer.mT)[:, :, 0]
            to_left[at] = (weight[at][:, :, None] @ to_outer)[:, :, 0]
        return to_left, to_weight, to_left if ctx.symmetric else to_right


def _outer(weight: Tensor, left: Tensor) -> Tensor:
    return (weight[..., None] * left[:, :, None]).flatten(2)


def _blocks(left: Tensor, weight: Tensor) -> list[slice]:
    step = max(BLOCK // (left[0].numel() * weight.shape[2]), 1)
    return [slice(task, task + step) for task in range(0, len(left), step)]


# A task that fills a block is multiplied as an image, by a 1 x 1 convolution: on an AMD CPU that
# takes half the time of a matrix product. The dilation only keeps torch from turning it into one.
def _at_nodes(rows: Tensor, matrix: Tensor) -> Tensor:
    """Return rows @ matrix.mT."""
    if len(rows) > 1:
        return rows @ matrix.mT
    return conv2d(_image(rows), matrix[0, :, :, None, None], dilation=2)[:, :, 0].mT


def _over_nodes(left: Tensor, right: Tensor) -> Tensor:
    """Return left.mT @ right."""
    if len(left) > 1:
        return left.mT @ right
    shape = [left.shape[2], right.shape[2], 1, 1]
    return conv2d_weight(_image(right), shape, _image(left), dilation=2)[None, :, :, 0, 0]


def _image(rows: Float[Tensor, "1 node column"]) -> Float[Tensor, "1 column 1 node"]:
    return rows[None].permute(0, 3, 1, 2)
