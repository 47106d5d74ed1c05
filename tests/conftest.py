"""What every test gets: no settings from outside, and a data folder that is not the user's."""

import os

import pytest

from standins.redis_server import RedisServer

# torch reads this on import. On a busy machine its spinning threads slow small work many times.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


@pytest.fixture(scope="session", autouse=True)
def _no_settings_from_outside(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NORDRAIN_")]:
            patch.delenv(name)
        patch.setenv("NORDRAIN_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture
def make_weights(tmp_path):
    """Write a model file: the shipped weights, scaled so that each name answers differently."""
    from nordrain.assets import MODEL
    from nordrain.neural_process.weights import Provenance, load_weights, save_weights

    made = []

    def make(name, scale=None):
        made.append(tmp_path / f"weights-{len(made)}.safetensors")
        model = load_weights(MODEL).model.requires_grad_(False)
        for tensor in model.parameters():
            tensor *= scale or 1 - len(made) / 100
        save_weights(made[-1], model, Provenance(name, ["Simulated rain"]))
        return made[-1]

    return make


@pytest.fixture
def redis_server():
    with RedisServer() as server:
        yield server
