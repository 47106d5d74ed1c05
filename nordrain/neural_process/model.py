"""The Bernoulli-Gamma CorrConvNP. docs/model.md explains the choices."""

from __future__ import annotations

import math
from dataclasses import astuple, dataclass, field
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from nordrain.devices import has_bfloat16
from nordrain.distributions import MAX_SHAPE, MIN_SHAPE, BernoulliGamma
from nordrain.neural_process import inputs
from nordrain.neural_process.comparison import REGIONAL_VALUES
from nordrain.neural_process.inputs import Context, Features
from nordrain.neural_process.latent import LocalisedLatent
from nordrain.neural_process.lattice import Lattice, Stencil, as_table
from nordrain.neural_process.near_field import Messages, NearField
from nordrain.neural_process.neighbours import Neighbours
from nordrain.neural_process.normals import Normals
from nordrain.neural_process.places import Places
from nordrain.neural_process.pointwise import Pointwise
from nordrain.neural_process.set_conv import SetConv
from nordrain.neural_process.unet import UNet

if TYPE_CHECKING:
    from jaxtyping import Float

LEAST_WET_MEAN_MM = 0.05
MAX_WET_LOGIT = 12.0


@dataclass(frozen=True)
class ModelConfig:
    context_sets: list[str] = field(default_factory=lambda: ["gauges", "terrain", "background"])
    spacing_km: float = 8.0
    channels: list[int] = field(default_factory=lambda: [32, 64, 96, 128])
    up_blocks: list[int] = field(default_factory=lambda: [2, 2, 1])
    decoder_channels: int = 32
    near_scales_km: list[float] = field(default_factory=lambda: [0.5, 4.0])
    near_radius_km: float = 8.0
    latent_channels: int = 16
    latent_scales_km: list[float] = field(
        default_factory=lambda: [1.0, 3.0, 7.0, 7.0, 16.0, 16.0, 40.0, 40.0, 100.0, 250.0]
    )

    def __post_init__(self) -> None:
        if len(self.up_blocks) != len(self.channels) - 1:
            raise ValueError("up_blocks needs one entry for each level but the coarsest")
        if not {"gauges"} <= set(self.context_sets) <= set(inputs.VALUE_COUNTS):
            raise ValueError(f"context_sets needs gauges, and may hold {list(inputs.VALUE_COUNTS)}")


@dataclass(frozen=True)
class Encoding:
    """A context, encoded once and then decoded at any places on the lattice."""

    lattice: Lattice
    deterministic: Float[Tensor, "node channel"]
    linear: Float[Tensor, "node 7"]
    """The three raw parameters, their slopes with height, and the mean ground height."""
    latent: Float[Tensor, "node channel"]
    messages: Messages


@dataclass(frozen=True)
class Prediction:
    """Places are numbered through all tasks."""

    marginal: BernoulliGamma
    stencil: Stencil
    hidden: Float[Tensor, "place channel"]


class CorrConvNP(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        features, width = config.channels[0], config.decoder_channels
        value_counts = [inputs.VALUE_COUNTS[name] for name in config.context_sets]

        self.normals = Normals() if "normals" in config.context_sets else None
        self.set_conv = SetConv(value_counts, levels=len(config.channels))
        # Regional figures change slowly, so only the coarsest level needs them.
        self.regional_conv = SetConv([REGIONAL_VALUES], levels=1)
        *finer, coarsest = self.set_conv.channels
        channels = [*finer, self.regional_conv.channels[0] + coarsest]
        self.unet = UNet(channels, config.channels, config.up_blocks)
        self.to_deterministic = Pointwise(features, width)
        self.to_linear = Pointwise(features, 6)
        self.to_latent = Pointwise(features, config.latent_channels)
        self.near_field = NearField(
            features + inputs.VALUE_COUNTS["gauges"],
            width,
            config.near_scales_km,
            config.near_radius_km,
        )
        self.from_height = nn.Linear(inputs.HEIGHT_VALUES, width, bias=False)
        self.marginal_head = nn.Sequential(Pointwise(width, width // 2), nn.ReLU(inplace=True))
        self.to_parameters = Pointwise(width // 2, 3, bias=False)
        self.latent = LocalisedLatent(config.latent_scales_km)
        self.to_loadings = nn.Sequential(
            nn.Linear(config.latent_channels + width, width),
            nn.SiLU(),
            nn.Linear(width, len(config.latent_scales_km)),
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def core_around(self, low_km: Tensor, high_km: Tensor) -> Lattice:
        """Return the smallest window on the U-Net's coarsest cells that covers a box."""
        stride, spacing_km = self.unet.stride, self.config.spacing_km
        first = (low_km / (stride * spacing_km)).floor().int() * stride
        last = (high_km / (stride * spacing_km)).floor().int() * stride + stride
        return Lattice(spacing_km, *first.tolist(), *(last - first).tolist())

    def encode(self, context: Context, core: Lattice, *, exact: bool = True) -> Encoding:
        """Encode for places in `core`.

        An exact encoding reads all the context that can reach the core, so it is the same in
        every window. Training crops hold their whole context, and do without the padding.
        """
        # Room for the gauges in reach of the core's edge, and for the nodes round those.
        margin = math.ceil(self.config.near_radius_km / core.spacing_km) + 1 if exact else 0
        padding = self.unet.padding(margin) if exact else 0
        window, lattice = core.grown(padding), core.grown(margin)

        features = Features.of(context, window, self.normals)
        pyramid = self.set_conv([features.sets[name] for name in self.config.context_sets], window)
        stride = self.unet.stride
        spacing_km, *cells = astuple(window)
        coarsest = Lattice(spacing_km * stride, *(count // stride for count in cells))
        regional = self.regional_conv([features.regional], coarsest)
        pyramid[-1] = torch.cat([*regional, pyramid[-1]], dim=1)
        device = pyramid[0].device
        # Serving stays in float32, so that a value does not depend on the window's rounding.
        with torch.autocast(device.type, torch.bfloat16, self.training and has_bfloat16(device)):
            image = self.unet(pyramid, margin if exact else None)
        table = as_table(image).float()
        ground_m = as_table(functional.pad(features.mean_ground_m, [margin - padding] * 4))

        gauges = context.gauges
        used = context.gauge_mm.isfinite() & lattice.holds(gauges.xy_km)
        messages = self.near_field.prepare(
            Neighbours.index(lattice, gauges.xy_km, used, self.config.near_radius_km),
            gauges.xyz_km,
            torch.cat([lattice.surround(gauges.xy_km).gather(table), features.gauge_values], 1),
        )
        linear = torch.cat([self.to_linear(table), ground_m], dim=1)
        return Encoding(
            lattice, self.to_deterministic(table), linear, self.to_latent(table), messages
        )

    def decode(self, encoding: Encoding, targets: Places) -> Prediction:
        """Return each place's distribution, with the latent integrated out."""
        stencil = targets.stencil(encoding.lattice)
        base, slope, around_m = stencil.gather_rows(encoding.linear).split(3)
        heights = inputs.height_values(targets.height_m.flatten(), around_m[0].detach())
        hidden = stencil.gather(encoding.deterministic)
        hidden = self.near_field(encoding.messages, targets, stencil, hidden)
        hidden = hidden.addmm_(heights, self.from_height.weight.T).relu_()

        # One row for each parameter, so that the functions below read contiguous memory.
        raw = self.to_parameters(self.marginal_head(hidden)).T
        wet, shape, mean = base.addcmul(slope, heights[:, 0], value=0.25).contiguous().add_(raw)
        shape = MIN_SHAPE * (math.log(MAX_SHAPE / MIN_SHAPE) * (shape / 2 - 1).sigmoid()).exp()
        # Like a logarithm for drizzle and like a root for heavy rain, as the inputs are.
        wet_mean_mm = LEAST_WET_MEAN_MM + 4 * functional.softplus(mean).square()
        wet = wet.clamp(-MAX_WET_LOGIT, MAX_WET_LOGIT).sigmoid()
        return Prediction(BernoulliGamma(wet, shape, wet_mean_mm / shape), stencil, hidden)

    def loadings(self, encoding: Encoding, prediction: Prediction) -> Float[Tensor, "place factor"]:
        """Return the latent's loadings, of unit length so that the latent is a normal score."""
        features = torch.cat([prediction.stencil.gather(encoding.latent), prediction.hidden], dim=1)
        return functional.normalize(1 + self.to_loadings(features), dim=1)
