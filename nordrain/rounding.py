"""Leaves out the digits that mean nothing, so that a stored map compresses well."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FLOAT32_BITS = 24


def to_significant_bits(values: ArrayLike, bits: int) -> NDArray[np.float32]:
    """Round to within one part in 2**bits. Zero and NaN stay, and no two values change places."""
    step = np.uint32(1 << FLOAT32_BITS - bits)
    rounded = np.asarray(values, np.float32).view(np.uint32) + step // 2
    rounded &= ~(step - 1)
    return rounded.view(np.float32)
