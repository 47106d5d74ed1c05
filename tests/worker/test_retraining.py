import datetime as dt

import numpy as np
import pytest
import xarray as xr

from ingest.archive import ngcd_days
from nordrain import NordrainError
from service.settings import load_settings
from service.worker.retraining import _with_packs, training_config
from trainer.data import Data
from trainer.team import joined


def test_by_default_it_trains_on_the_archive_and_says_when_that_is_empty(configure, data_dir):
    configure()
    date = dt.date(2025, 1, 1)
    config = training_config(load_settings(), data_dir / "retraining/start.safetensors", date)
    with pytest.raises(NordrainError, match=r"nothing to retrain on yet.*more than 30 days"):
        _with_packs(config, data_dir)

    axes = {"y": [4_400_500.0, 4_399_500], "x": [5_100_500.0, 5_101_500]}
    day = xr.Dataset({"precipitation": (("y", "x"), np.ones((2, 2), "f4"))}, axes)
    edition = {"method": "type_2", "version": "26.03", "provisional": False}
    ngcd_days(data_dir).publish(date, day, edition)
    with joined("cpu") as team:
        assert [pack.name for pack in Data(_with_packs(config, data_dir), team).packs] == ["ngcd"]
