import json

import pytest
import safetensors.torch
import torch

from nordrain import InvalidInput, assets
from nordrain.neural_process.model import CorrConvNP, ModelConfig
from nordrain.neural_process.weights import Provenance, load_weights, save_weights
from trainer.config import load_config


def test_a_saved_model_comes_back_whole_and_keeps_its_version(tmp_path):
    model = CorrConvNP(ModelConfig(["gauges"], channels=[8, 8], up_blocks=[1]))
    provenance = Provenance("tiny", ["Somebody's gauges"], [{"steps": 3}])
    for name in "ab":
        save_weights(tmp_path / name, model, provenance)
    first, second = load_weights(tmp_path / "a"), load_weights(tmp_path / "b")
    assert (first.model.config, first.provenance) == (model.config, provenance)
    torch.testing.assert_close(first.model.state_dict(), model.state_dict(), rtol=0, atol=0)
    assert first.version == second.version


def test_the_shipped_model_is_small_and_came_from_the_committed_configs():
    assert assets.MODEL.stat().st_size <= 10_000_000
    for stage in load_weights(assets.MODEL).provenance.stages:
        recorded, committed = stage["config"], load_config(stage["config"]["name"])
        for name in ("minutes", "steps", "seed", "learning_rate", "real_share", "tasks_per_step"):
            assert recorded[name] == getattr(committed, name)


def with_header(header):
    return safetensors.torch.save({"a": torch.ones(1)}, {"nordrain": json.dumps(header)})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"not a model", "damaged"),
        (lambda: assets.MODEL.read_bytes()[:-100], "damaged"),
        (lambda: safetensors.torch.save({"a": torch.ones(1)}), "not a nordrain model"),
        (lambda: with_header({"format_version": 99}), "format version 99.*Upgrade"),
        (lambda: assets.MODEL.read_bytes()[:-4] + b"\xff" * 4, "not finite"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "model").write_bytes(content())
    with pytest.raises(InvalidInput, match=cause):
        load_weights(tmp_path / "model")
