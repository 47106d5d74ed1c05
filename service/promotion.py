"""The one way to promote a model, and the gate that it must pass."""

import numpy as np

from model_store import PromotionRefused
from nordrain.assets import EXAMPLE_GAUGES
from nordrain.downscaler import Downscaler
from nordrain.gauges import read_gauges
from service.models import open_store, with_weights
from service.settings import Settings


def promote(settings: Settings, version: str) -> None:
    # The trial is the same everywhere: not under this machine's limits, terrain or model file.
    base = Downscaler.load(device="cpu")
    open_store(settings).promote(version, lambda weights: gate(with_weights(base, weights)))


def gate(candidate: Downscaler) -> None:
    """Raise PromotionRefused if the candidate must not serve. Every condition belongs here."""
    rain = candidate.grid(read_gauges(EXAMPLE_GAUGES), resolution_km=50, mask=False, members=1)
    if broken := [name for name, field in rain.items() if not np.isfinite(field).all()]:
        raise PromotionRefused(
            f"{candidate.version} is not promoted: on the example gauges, its {broken[0]} is not "
            "finite. Train it again."
        )
