import numpy as np
import pytest

from nordrain.rounding import to_significant_bits


@pytest.mark.parametrize("bits", [11, 16])
def test_values_keep_their_order_and_lose_only_the_spare_bits(bits):
    values = np.geomspace(1e-6, 1e3, 100_000, dtype=np.float32)
    rounded = to_significant_bits(values, bits)
    np.testing.assert_allclose(rounded, values, rtol=2.0**-bits)
    assert (np.diff(rounded) >= 0).all()
    assert not (np.frexp(rounded)[0] * 2**bits % 1).any()


def test_zero_and_missing_values_stay():
    np.testing.assert_array_equal(
        to_significant_bits([0, np.nan, -np.nan], 11), [0, np.nan, np.nan]
    )
