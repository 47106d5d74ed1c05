"""What a caller should know about the places of an answer."""

from collections.abc import Iterator

import numpy as np
from torch import Tensor

from nordrain.gauges import Background
from nordrain.inference.targets import Targets

NO_TERRAIN = (
    "There is no terrain for {count:,} of the places asked for. "
    "Heights there come from the request, where it gives them."
)
ALL_AT_SEA = "Every cell is more than 5 km from land, and so is masked. Turn mask off to get them."
BACKGROUND_ELSEWHERE = "The background covers none of the places asked for."
BACKGROUND_MARGIN_KM = 50


def caveats(background: Background, targets: Targets, ground_m: Tensor) -> Iterator[str]:
    if not len(ground_m):
        yield ALL_AT_SEA
    elif len(background):
        xy_km = targets.places(ground_m).xy_km[0]
        low_km, high_km = xy_km.new_tensor(background.xy_km).aminmax(dim=0)
        beyond_km = (xy_km - xy_km.clamp(low_km, high_km)).abs_().amax(1)
        if beyond_km.min() > BACKGROUND_MARGIN_KM:
            yield BACKGROUND_ELSEWHERE
    if ground_m.sum().isnan():
        # Counted in the answer's own shape, which leaves out the masked cells.
        lacking = np.empty(targets.shape, np.float32)
        targets.lay_out(ground_m.isnan().float(), lacking)
        if count := np.count_nonzero(lacking == 1):
            yield NO_TERRAIN.format(count=count)
