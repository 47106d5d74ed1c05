"""A U-Net that takes inputs at every level, and computes no more than the window needs."""

from __future__ import annotations

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional


def _conv(inputs: int, outputs: int, kernel: tuple[int, int] = (1, 1)) -> nn.Conv2d:
    # No bias: an empty region then stays 0, like the padding at the edge of a training crop.
    return nn.Conv2d(inputs, outputs, kernel, padding=(kernel[0] // 2, kernel[1] // 2), bias=False)


class ResidualBlock(nn.Module):
    REACH = 2

    def __init__(self, channels: int, kernel: tuple[int, int]) -> None:
        super().__init__()
        self.first = _conv(channels, channels, kernel)
        self.second = _conv(channels, channels, kernel)
        nn.init.zeros_(self.second.weight)

    def forward(self, image: Tensor) -> Tensor:
        return self.second(functional.silu(self.first(image), inplace=True)).add_(image)


class UNet(nn.Module):
    """One block a level on the way down, and `up_blocks` a level on the way up.

    There is no normalisation, which would let the window's size change the answer.
    A signal of one dimension is an image one cell high, and takes no `margin`.
    """

    def __init__(
        self, inputs: list[int], channels: list[int], up_blocks: list[int], dimensions: int = 2
    ) -> None:
        super().__init__()
        self.up_blocks = up_blocks
        kernel, self.zoom = ((3, 3), (2, 2)) if dimensions == 2 else ((1, 3), (1, 2))
        self.embed = nn.ModuleList(map(_conv, inputs, channels))
        # On the way down the finest level spans all the padding, where 3 x 3 would cost the most.
        self.down = nn.ModuleList(
            ResidualBlock(width, kernel if level else (1, 1))
            for level, width in enumerate(channels)
        )
        self.coarsen = nn.ModuleList(
            nn.Conv2d(fine, coarse, self.zoom, stride=self.zoom, bias=False)
            for fine, coarse in pairwise(channels)
        )
        self.refine = nn.ModuleList(_conv(coarse, fine) for fine, coarse in pairwise(channels))
        self.up = nn.ModuleList(
            nn.Sequential(*(ResidualBlock(width, kernel) for _ in range(count)))
            for width, count in zip(channels, up_blocks, strict=False)
        )

    @property
    def stride(self) -> int:
        """A window's edges must lie on multiples of this many cells."""
        return 2 ** (len(self.down) - 1)

    def padding(self, margin: int) -> int:
        """Return the cells round a core that can sway the output within `margin` cells of it."""
        # One more coarse cell for the smoothing of the inputs, and one for the finer levels.
        return (self._margins(margin)[-1] + ResidualBlock.REACH + 2) * self.stride

    def forward(self, pyramid: list[Tensor], margin: int | None = None) -> Tensor:
        """Return features on the finest level.

        With a `margin`, the input is a core plus `padding(margin)`, and the output is that core
        plus `margin`, free of edge effects.
        """
        skips = [self.down[0](self.embed[0](pyramid[0]))]
        for level, coarsen in enumerate(self.coarsen, start=1):
            skips.append(
                self.down[level](coarsen(skips[-1]).add_(self.embed[level](pyramid[level])))
            )

        if margin is not None:
            padding = self.padding(margin)
            skips = [
                _crop(skip, skip.shape[-1] - 2 * (padding // 2**level - keep))
                for level, (skip, keep) in enumerate(zip(skips, self._margins(margin), strict=True))
            ]
        image = skips.pop()
        for refine, blocks in zip(self.refine[::-1], self.up[::-1], strict=True):
            skip = skips.pop()
            coarse = functional.interpolate(refine(image), scale_factor=self.zoom, mode="bilinear")
            image = blocks(_crop(coarse, skip.shape[-1]).to(skip.dtype) + skip)
        if margin is not None:
            image = _crop(image, image.shape[-1] - 2 * (self._margins(margin)[0] - margin))
        return image

    def _margins(self, margin: int) -> list[int]:
        """Return the cells that each level needs round the core on the way up."""
        margins = []
        for count in self.up_blocks:
            margins.append(margin + count * ResidualBlock.REACH)
            margin = (margins[-1] + 2) // 2  # interpolation reads one coarse cell further
        return [*margins, margin]


def _crop(image: Tensor, columns: int) -> Tensor:
    """Trim all four sides equally."""
    trim = (image.shape[-1] - columns) // 2
    return image[..., trim:-trim, trim:-trim] if trim else image
