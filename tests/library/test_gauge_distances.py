import numpy as np
import pytest
from scipy.spatial import KDTree

from nordrain.inference.search import distance_on_grid_km


@pytest.mark.parametrize("count", [1, 40, 3000])
@pytest.mark.parametrize("cell_km", [1, 7])
def test_a_grids_distances_are_those_of_its_cells(count, cell_km):
    gauges = KDTree(np.random.default_rng(0).normal(4100, 60, (count, 2)))
    x_km, y_km = 4000.5 + cell_km * np.arange(145), 4200.5 - cell_km * np.arange(110)
    expected_km = gauges.query(np.stack(np.meshgrid(x_km, y_km), axis=-1))[0]
    np.testing.assert_allclose(distance_on_grid_km(gauges, x_km, y_km), expected_km, rtol=1e-6)
