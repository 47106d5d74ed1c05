import datetime as dt
from dataclasses import dataclass

import pytest
import torch

from nordrain import Downscaler
from nordrain.neural_process.model import CorrConvNP, ModelConfig
from nordrain.neural_process.weights import Provenance, save_weights
from service.models import Models
from service.settings import load_settings
from service.worker.jobs import choose_jobs
from service.worker.runner import Runner
from standins.feeds import running_feeds


@pytest.fixture(autouse=True)
def data_dir(tmp_path, configure):
    """Small maps of few days, in a folder of the test's own."""
    configure(data_dir=tmp_path / "data", analysis_bbox="24,60.5,26,61.5", device="cpu")
    configure(analysis_resolution_km=10, backfill_days=3, redo_days=1, worker_poll_s=0.1, port=0)
    return tmp_path / "data"


@pytest.fixture
def feeds(configure):
    with running_feeds(stations_each=2) as feeds:
        feeds.huddle()
        configure(**feeds.settings)
        yield feeds


@dataclass
class Clock:
    """The time of the worker and of the providers."""

    feeds: object

    def __call__(self):
        return self.feeds.now

    def advance(self, **span):
        self.feeds.now += dt.timedelta(**span)


@pytest.fixture
def clock(feeds):
    feeds.now = dt.datetime(2025, 12, 10, 7, tzinfo=dt.UTC)
    return Clock(feeds)


@pytest.fixture(scope="session")
def base_model(tmp_path_factory):
    """A narrow, untrained network: these tests make a hundred maps, and judge none by its skill."""
    torch.manual_seed(0)
    network = CorrConvNP(ModelConfig(["gauges"], spacing_km=32, channels=[8, 8], up_blocks=[1]))
    path = tmp_path_factory.mktemp("narrow") / "model.safetensors"
    save_weights(path, network, Provenance("narrow", ["Nothing"]))
    return Downscaler.load(path, device="cpu")


@pytest.fixture
def work(clock, base_model):
    """Start a worker without its queue, let it do all that is due, and return the jobs done."""

    def work():
        settings, done = load_settings(), []
        runner = Runner(settings, choose_jobs(settings, Models(settings, base_model)), clock)
        while due := runner.due():
            assert runner.perform(due[-1])
            done.append(due[-1])
        return done

    return work
