"""Muon for the U-Net's convolutions, and AdamW for the rest."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from trainer.team import Team

MAX_GRADIENT_NORM = 1.0


class Optimiser:
    def __init__(self, model: nn.Module, weight_decay: float, team: Team) -> None:
        self.team = team
        self.parameters = list(model.parameters())
        self.kernels = [parameter for parameter in self.parameters if parameter.ndim == 4]
        # Muon takes only matrices, so it gets views that share the kernels' memory.
        self.matrices = [_as_matrix(kernel.detach()) for kernel in self.kernels]
        others = [parameter for parameter in self.parameters if parameter.ndim != 4]
        self.parts: dict[str, torch.optim.Optimizer] = {
            "adamw": torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True)
        }
        if self.kernels:
            self.parts["muon"] = torch.optim.Muon(
                self.matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw"
            )

    def step(self, loss: Tensor, learning_rate: float) -> bool:
        """Descend, unless the gradient is not finite. Return whether the step was taken."""
        for parameter in self.parameters:
            parameter.grad = None
        loss.backward()
        self.team.average([p.grad for p in self.parameters if p.grad is not None])
        if not nn.utils.clip_grad_norm_(self.parameters, MAX_GRADIENT_NORM).isfinite():
            return False
        for matrix, kernel in zip(self.matrices, self.kernels, strict=True):
            assert kernel.grad is not None
            matrix.grad = _as_matrix(kernel.grad)
        for part in self.parts.values():
            part.param_groups[0]["lr"] = learning_rate
            part.step()
        return True

    def tensors(self) -> dict[str, Tensor]:
        return {
            f"{name}/{index}/{key}": value
            for name, part in self.parts.items()
            for index, state in part.state_dict()["state"].items()
            for key, value in state.items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        states: dict[str, dict[int, dict[str, Tensor]]] = {name: {} for name in self.parts}
        for path, value in tensors.items():
            name, index, key = path.split("/")
            states[name].setdefault(int(index), {})[key] = value
        for name, part in self.parts.items():
            part.load_state_dict(part.state_dict() | {"state": states[name]})


def _as_matrix(kernel: Tensor) -> Tensor:
    """View a channels-last kernel with one row for each output channel."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
