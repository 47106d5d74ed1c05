import os
import re
import shutil
import signal
import socket
import subprocess
import sys

import pandas as pd
import pytest
import torch

from nordrain import Downscaler, InvalidInput
from nordrain.neural_process.weights import load_weights
from trainer.config import load_config
from trainer.run import Run, train
from trainer.team import Team

TINY = """
steps = 20
crop_km = 128
device = "cpu"
validations = 4
validation_steps = 2
checkpoint_seconds = 0
cpu_learning_rate = 0.01
[model]
channels = [8, 8]
up_blocks = [1]
"""
# Runs `python -m trainer` as on a machine that has none of the service's dependencies.
BARE = """
import runpy, sys
absent = "pandas pydantic pyproj scipy xarray netCDF4 zarr rasterio jaxtyping typer tqdm"
sys.modules.update(dict.fromkeys(absent.split()))
runpy.run_module("trainer", run_name="__main__")
"""


@pytest.fixture(scope="module")
def config_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "tiny.toml"
    path.write_text(TINY)
    return path


@pytest.fixture(scope="module")
def unbroken(config_path, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    command = [sys.executable, "-c", BARE, config_path, "--out", out]
    subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, check=True)
    return out


@pytest.fixture(scope="module")
def nats_gained(config_path, tmp_path_factory):
    """Over the untrained network. The curves' own eight tasks are too few to show it."""

    def nll(**settings):
        out = tmp_path_factory.mktemp("scoring")
        config = load_config(config_path, out=out, validation_steps=16, **settings)
        return Run(config, Team(torch.device("cpu"))).validate()[0]["nll"]

    untrained = nll()
    return lambda out: untrained - nll(start_from=str(out / "model.safetensors"))


def test_a_run_on_a_bare_machine_learns_and_its_weights_serve(unbroken, nats_gained):
    assert pd.read_csv(unbroken / "curves.csv").step.tolist() == [5, 10, 15, 20]
    assert nats_gained(unbroken) > 0.1
    gauges = pd.DataFrame({"lat": [60.0], "lon": [10.0], "precipitation_mm": [3.0]})
    answer = Downscaler.load(unbroken / "model.safetensors").points(gauges, gauges)
    assert answer.model.startswith("tiny-")
    assert answer.mean_mm[0] > 0


def test_a_killed_run_resumes_to_the_same_weights(config_path, unbroken, start, tmp_path):
    line, one_thread = (
        f"train {config_path} --out {tmp_path}",
        "import torch; torch.set_num_threads(1)",
    )
    killed = start(line, one_thread)
    killed.wait_until((tmp_path / "curves.csv").exists)
    killed.kill()
    assert killed.wait() == -signal.SIGKILL
    again = start(line, one_thread)
    assert again.wait() == 0 and re.search("from step [1-9]", again.log)
    resumed, whole = (load_weights(out / "model.safetensors") for out in (tmp_path, unbroken))
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)


def test_a_time_budget_replaces_the_steps_and_stages_add_up(config_path, unbroken, tmp_path):
    start_from = str(unbroken / "model.safetensors")
    path = train(load_config(config_path, minutes=1e-6, out=tmp_path, start_from=start_from))
    assert [stage["steps"] for stage in load_weights(path).provenance.stages] == [20, 1]


def test_another_runs_checkpoint_is_not_taken_over(config_path, unbroken):
    with pytest.raises(InvalidInput, match="other settings"):
        train(load_config(config_path, out=unbroken, seed=5))


def test_a_finished_run_is_not_passed_off_as_one_from_new_weights(config_path, unbroken, tmp_path):
    start_from = shutil.copy(unbroken / "model.safetensors", tmp_path / "start.safetensors")
    config = load_config(config_path, steps=1, out=tmp_path, start_from=start_from)
    shutil.copy(train(config), start_from)
    with pytest.raises(InvalidInput, match="other packs or starting weights"):
        train(config)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("minutes = inf", "budget"),
        ("steps = 1\nlearning_rate = -1", "learning rates"),
        ("stpes = 3", "stpes"),
        ("seed = 1", "budget"),
        ("steps = ", "not valid"),
        ("steps = 1\nreal_share = 0.5", "needs a pack"),
        ("steps = 1\n[model]\nchannels = [8]", "up_blocks"),
    ],
)
def test_a_bad_config_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InvalidInput, match=cause):
        load_config(tmp_path / "bad.toml")


def test_two_processes_train_one_model_on_different_tasks(
    config_path, unbroken, nats_gained, start_code, tmp_path, monkeypatch
):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = ["--master-addr=127.0.0.1", f"--master-port={port}", "--local-addr=127.0.0.1"]
    words += ["--nproc-per-node=2", "-m", "trainer", str(config_path), "--out", str(tmp_path)]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torchrun = start_code(f"from torch.distributed.run import main; main({words})")
    assert torchrun.wait() == 0

    pair, single = (load_weights(out / "model.safetensors") for out in (tmp_path, unbroken))
    assert pair.provenance.stages[0]["hardware"].startswith("2 x CPU")
    assert pair.provenance.stages[0]["steps"] == 20
    assert not torch.equal(pair.model.to_linear.weight, single.model.to_linear.weight)
    assert nats_gained(tmp_path) > 0.1
