"""What can be checked of the CUDA path without a GPU."""

import torch

from nordrain.devices import choose_device
from nordrain.neural_process.model import ModelConfig
from nordrain.neural_process.pointwise import Pointwise
from trainer.config import TrainConfig
from trainer.run import Run
from trainer.team import Team


def test_choosing_a_gpu_keeps_float32_whole(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    choose_device("cpu")
    assert torch.backends.cudnn.allow_tf32
    assert choose_device().type == "cuda"
    assert not torch.backends.cudnn.allow_tf32


def test_training_makes_no_tensor_off_its_own_device(monkeypatch, tmp_path):
    monkeypatch.setattr(Pointwise, "forward", torch.nn.Linear.forward)  # as on CUDA
    model = ModelConfig(channels=[8, 8], up_blocks=[1])
    config = TrainConfig("tiny", str(tmp_path), model=model, steps=2, crop_km=128, validations=1)
    run = Run(config, Team(torch.device("cpu")))
    # A tensor made without a device now lands on another one, as it would beside a GPU.
    with torch.device("meta"):
        assert run.finish().exists()
