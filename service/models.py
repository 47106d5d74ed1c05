"""Which model answers: one choice for the server, `predict` and the worker."""

import logging
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from model_store import SHIPPED, ModelStore, ModelStoreError
from nordrain.downscaler import Downscaler
from nordrain.errors import Fault, InvalidInput
from service.settings import Settings

log = logging.getLogger(__name__)

Source = Literal["setting", "promoted", "shipped"]


@dataclass(frozen=True)
class InUse:
    """The model of a call that pins none."""

    downscaler: Downscaler
    source: Source
    problem: str | None = None
    """Why this is not the model that the store points to."""


def open_store(settings: Settings) -> ModelStore:
    return ModelStore(settings.data_dir / "models")


class Models:
    """The file in `model_path`, or else the promoted model, or else the shipped one.

    Safe to share by threads. A call keeps the Downscaler that it got, whatever is promoted.
    """

    def __init__(self, settings: Settings, base: Downscaler) -> None:
        """`base` is the file in `model_path` or the shipped model. All share its terrain."""
        self._store = open_store(settings)
        self._base = InUse(base, "setting" if settings.model_path else "shipped")
        self._stored = lru_cache(settings.max_loaded_models)(self._read)
        self.in_use = self._base
        self.refresh()

    @classmethod
    def load(cls, settings: Settings) -> "Models":
        base = Downscaler.load(
            settings.model_path,
            terrain=settings.terrain_path,
            limits=settings.limits,
            device=settings.device,
        )
        return cls(settings, base)

    def get(self, version: str | None = None) -> Downscaler:
        """Return the model in use, or a pinned version, which may have to be read first."""
        if version is None:
            return self.in_use.downscaler
        try:
            return self._version(version)
        except ModelStoreError as error:
            raise InvalidInput(str(error), [Fault(str(error), "model")]) from None

    def refresh(self) -> None:
        """Follow promotions and rollbacks. A version that cannot be read is passed over."""
        if self._base.source == "setting":
            return
        before = self.in_use
        try:
            self.in_use = self._newest_readable(self._store.history())
        except ModelStoreError as error:
            self.in_use = replace(before, problem=str(error))
        if self.in_use.problem not in (None, before.problem):
            log.error("%s Using %s.", self.in_use.problem, self.in_use.downscaler.version)
        if self.in_use.downscaler is not before.downscaler:
            log.info("Now using the model %s.", self.in_use.downscaler.version)

    def _newest_readable(self, history: list[str]) -> InUse:
        problem = None
        for version in history[: history.index(SHIPPED)]:
            try:
                return InUse(self._version(version), "promoted", problem)
            except ModelStoreError as error:
                problem = problem or str(error)
        return replace(self._base, problem=problem)

    def _version(self, version: str) -> Downscaler:
        base = self._base.downscaler
        # Answers name a terrain of the operator's after the weights, and a pin may repeat that.
        version = version.removesuffix(base.version.removeprefix(base.weights.version))
        for loaded in (self.in_use.downscaler, base):
            if loaded.weights.version == version:
                return loaded
        return self._stored(version)

    def _read(self, version: str) -> Downscaler:
        return replace(self._base.downscaler, weights=self._store.load(version))
