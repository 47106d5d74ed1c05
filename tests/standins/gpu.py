"""Stands in for a GPU: it computes on the CPU, and refuses what CUDA would refuse.

So it finds a tensor on the wrong device. It says nothing of CUDA's own kernels.
"""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

CPU, GPU = torch.device("cpu"), torch.device("cuda")
MAY_MIX = {"copy_", "__getitem__", "_has_compatible_shallow_copy_type"}


class PretendGpu(TorchFunctionMode):
    def __torch_function__(self, function, types, given=(), named=None):
        named, name = named or {}, getattr(function, "__name__", "")
        leaves = tree_leaves((given, named))
        tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
        on_gpu = any(map(is_on_gpu, tensors))
        if on_gpu and function == torch.Tensor.device.__get__:
            return GPU
        if on_gpu and name in {"numpy", "__array__"}:
            raise TypeError("A tensor on the GPU cannot become an array.")
        if name == "__getitem__" and on_gpu and not is_on_gpu(given[0]):
            raise RuntimeError("A tensor on the CPU cannot be indexed from the GPU.")
        if on_gpu and name not in MAY_MIX and any(t.dim() and not is_on_gpu(t) for t in tensors):
            raise RuntimeError(f"{name} was given tensors on two devices.")

        asked = {leaf for leaf in leaves if isinstance(leaf, torch.device)}
        if name == "cpu":
            asked = {CPU}
        if asked:
            on_gpu = asked == {GPU}
            given, named = tree_map_only(torch.device, lambda _: CPU, (given, named))
        if name == "copy_":
            on_gpu = is_on_gpu(given[0])
        result = function(*given, **named)
        if name in {"to", "cpu"}:
            result = result.view_as(result)  # the original stays where it was
        for leaf in tree_leaves(result):
            if isinstance(leaf, torch.Tensor):
                leaf.on_gpu = on_gpu
        return result


def is_on_gpu(tensor):
    return vars(tensor).get("on_gpu", False)
