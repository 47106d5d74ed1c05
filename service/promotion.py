"""The one way to promote a model, and the gate that it must pass."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from model_store import PromotionRefused
from nordrain.assets import EXAMPLE_GAUGES
from nordrain.downscaler import Downscaler
from nordrain.errors import NordrainError
from nordrain.gauges import read_gauges
from nordrain.neural_process.weights import Weights
from service.models import Models, open_store
from service.settings import Settings
from trainer.evaluation.bootstrap import CONFIDENCE
from trainer.evaluation.comparison import compare
from trainer.evaluation.days import archive_source, table_source


def promote(
    settings: Settings, version: str, *, gauges: Path | None = None, force: bool = False
) -> str:
    """Make a version current and say how it scored, or raise PromotionRefused.

    It is scored on the table `gauges`, or else on the archive. `force` skips the scoring.
    """
    # The trial is the same everywhere: not under this machine's limits, terrain or model file.
    base, store = Downscaler.load(device="cpu"), open_store(settings)
    candidate = replace(base, weights=store.load(version))
    _require_finite_map(candidate)
    if force:
        store.promote(version, lambda weights: None)
        return f"{candidate.version} was not scored."

    # Scoring is done outside the store's lock, so that a rollback never waits for it.
    models = Models(settings.model_copy(update={"model_path": None}), base)
    current = models.get()
    verdict = _require_no_worse(candidate, current, gauges, settings.data_dir)

    def require_same_rival(weights: Weights) -> None:
        models.refresh()
        if models.get().version != current.version:
            raise PromotionRefused(
                f"{weights.version} is not promoted: the current model changed while it was being "
                "scored. Promote it again."
            )

    store.promote(version, require_same_rival)
    return verdict


def _require_finite_map(candidate: Downscaler) -> None:
    rain = candidate.grid(read_gauges(EXAMPLE_GAUGES), resolution_km=50, mask=False, members=1)
    if broken := [name for name, field in rain.items() if not np.isfinite(field).all()]:
        raise PromotionRefused(
            f"{candidate.version} is not promoted: on the example gauges, its {broken[0]} is not "
            "finite. Train it again."
        )


def _require_no_worse(
    candidate: Downscaler, current: Downscaler, gauges: Path | None, data_dir: Path
) -> str:
    if candidate.version == current.version:
        return f"{candidate.version} was in use already."
    try:
        source = archive_source(data_dir) if gauges is None else table_source(gauges)
        result = compare(candidate, current, source)
    except NordrainError as error:
        raise PromotionRefused(
            f"{candidate.version} is not promoted: it cannot be scored. {error} Give other days "
            "with --gauges or `nordrain ingest gauges`, or promote it unscored with --force."
        ) from error
    ratio = result.ratio
    scores = (
        f"On {result.days} days of {source.name}, CRPS is {result.candidate_crps_mm:.4f} mm for "
        f"{candidate.version} and {result.current_crps_mm:.4f} mm for {current.version}: a ratio "
        f"of {ratio.value:.3f} ({CONFIDENCE:.0%} interval {ratio.low:.3f} to {ratio.high:.3f})."
    )
    if result.candidate_crps_mm > result.current_crps_mm:
        raise PromotionRefused(
            f"{candidate.version} is not promoted: it scores worse than the current model. "
            f"{scores} To promote it anyway, add --force."
        )
    return scores
