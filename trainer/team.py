"""The processes of one run: one, or as many as `torchrun` started."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed

from nordrain.devices import choose_device


@dataclass(frozen=True)
class Team:
    """Each member draws its own tasks, and all take the same step. Only the leader writes."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def average(self, tensors: list[Tensor]) -> None:
        """Replace each tensor by its mean over the team, in one exchange."""
        if self.size > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors]) / self.size
            distributed.all_reduce(flat)
            for tensor, mean in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
                tensor.copy_(mean.view_as(tensor))

    def agree_on(self, seconds: float) -> float:
        """Return one clock for all, so that they decay and stop together."""
        if self.size == 1:
            return seconds
        clock = torch.tensor(seconds, device=self.device)
        self.average([clock])
        return float(clock)


@contextmanager
def joined(device_name: str | None) -> Iterator[Team]:
    device = choose_device(device_name)
    if not distributed.is_torchelastic_launched():
        yield Team(device)
        return
    if device.type == "cuda":
        device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    # Optimisers import this on first use. Imported after the group is made, it keeps the group's
    # threads alive, and they can abort the process as it exits.
    importlib.import_module("torch._dynamo")
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Team(device, distributed.get_rank(), distributed.get_world_size())
        # No process leaves before the leader has saved the weights.
        distributed.barrier()
    finally:
        distributed.destroy_process_group()
