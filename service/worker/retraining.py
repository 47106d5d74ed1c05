"""The job that trains the model in use further, and adds the result to the store unpromoted."""

import datetime as dt
import os
import shutil
from dataclasses import replace
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import ClassVar

from nordrain.errors import NordrainError
from nordrain.neural_process.weights import save_weights
from service.models import Models, open_store
from service.settings import Settings
from service.worker.children import child
from service.worker.records import Record
from service.worker.schedule import Outcome, Run
from trainer.config import TrainConfig, load_config
from trainer.prepare.archive import PACK_NAMES, pack_archive
from trainer.run import train

NICENESS = 19
CHECK_EVERY_S = 0.5


def training_config(settings: Settings, start_from: Path, date: dt.date) -> TrainConfig:
    """What a retraining does. The date seeds it, so that each sees new tasks."""
    return load_config(
        settings.retrain_config,
        name=f"retrained-{date:%Y%m%d}",
        start_from=str(start_from),
        out=start_from.parent,
        minutes=settings.retrain_minutes,
        device=settings.device,
        seed=date.toordinal(),
    )


class Retraining:
    name: ClassVar[str] = "retraining"

    def __init__(self, settings: Settings, models: Models, every_days: int) -> None:
        self._settings, self._models, self._every_days = settings, models, every_days
        self._folder = settings.data_dir / "retraining"
        training_config(settings, self._folder, dt.date.min)  # a bad config stops the start

    def occasion(self, record: Record, now: dt.datetime) -> str:
        """The date on which the run was first begun."""
        if record.occasion is not None:
            age_days = (now.date() - dt.date.fromisoformat(record.occasion)).days
            if record.finished is None or age_days < self._every_days:
                return record.occasion
        return str(now.date())

    def run(self, run: Run) -> Outcome:
        start_from = self._starting_weights(self._folder / run.occasion)
        config = training_config(self._settings, start_from, dt.date.fromisoformat(run.occasion))
        weights = _train_aside(config, self._settings.data_dir, run)
        version = open_store(self._settings).add(weights).version
        return Outcome(f"Added {version} to the model store.", memo={"version": version})

    def _starting_weights(self, folder: Path) -> Path:
        """Copy the model in use, once, so that a run can resume whatever is promoted meanwhile."""
        path = folder / "start.safetensors"
        if not path.exists():
            shutil.rmtree(self._folder, ignore_errors=True)  # the run before
            folder.mkdir(parents=True)
            weights = self._models.get().weights
            save_weights(path, weights.model, weights.provenance)
        return path


def _train_aside(config: TrainConfig, data_dir: Path, run: Run) -> Path:
    """Train in a process of low priority, which can run out of memory without ending the worker."""
    receiver, sender = Pipe(duplex=False)
    with receiver, sender, child(partial(_train, config, data_dir), sender) as process:
        while process.is_alive():
            run.check()
            process.join(CHECK_EVERY_S)
        killed = f"The training ended with status {process.exitcode}. See the log and the memory."
        result = receiver.recv() if receiver.poll() else killed
    if isinstance(result, str):
        raise NordrainError(result)
    return result


def _train(config: TrainConfig, data_dir: Path, sender: Connection) -> None:
    """Send the path of the weights, or a message."""
    os.nice(NICENESS)
    try:
        sender.send(train(_with_packs(config, data_dir)))
    except (NordrainError, OSError) as error:
        sender.send(str(error))


def _with_packs(config: TrainConfig, data_dir: Path) -> TrainConfig:
    """Pack the archive for a config that trains on it: once, so that a resumed run is the same."""
    if not config.packs or any(pack.name not in PACK_NAMES for pack in config.packs):
        return config
    packs, aside = config.folder / "packs", config.folder / "packs.part"
    if not packs.exists():
        lines = pack_archive(data_dir, aside)
        if not any(aside.glob("*.safetensors")):
            raise NordrainError(f"There is nothing to retrain on yet. {' '.join(lines)}")
        aside.rename(packs)
    return replace(config, packs_folder=str(packs))
