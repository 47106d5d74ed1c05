"""Where the tensors live."""

import torch

from nordrain.errors import InvalidInput


def choose_device(name: str | None = None) -> torch.device:
    """Return the named device, or by default a GPU where there is one.

    Choosing a GPU turns cuDNN's TF32 off for the process. Its ten bits would let a value depend
    on the window, and would swamp the spread of the gauges, which is a difference of squares.
    """
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = ["cuda", *gpus, "cpu"] if gpus else ["cpu"]
    if name is not None and name not in present:
        raise InvalidInput(f"There is no device {name!r}. This machine has {', '.join(present)}.")
    device = torch.device(name or present[0])
    if device.type == "cuda":
        torch.backends.cudnn.allow_tf32 = False
    return device


def has_bfloat16(device: torch.device) -> bool:
    """Tell whether bfloat16 is native. Where it is emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
