import numpy as np
import pytest
from matplotlib.path import Path

from nordrain.geography import outlines
from nordrain.geography.outlines import ASSET, Outlines, load_outlines
from nordrain.geography.projection import project_km


def inside(rings, lat, lon):
    return sum(Path(ring).contains_point(project_km(lat, lon)) for ring in rings) % 2 == 1


@pytest.mark.parametrize(
    ("lat", "lon", "land", "lake"),
    [
        pytest.param(67.37, 26.63, True, False, id="Sodankylä"),
        pytest.param(57.5, 18.5, True, False, id="Gotland"),
        pytest.param(28.27, -16.64, True, False, id="Tenerife"),
        pytest.param(78.8, 16.5, True, False, id="Spitsbergen"),
        pytest.param(58.95, 13.5, True, True, id="Vänern"),
        pytest.param(62.0, 19.5, False, False, id="Bothnian Sea"),
        pytest.param(42.0, 50.5, False, False, id="Caspian Sea"),
    ],
)
def test_known_places(lat, lon, land, lake):
    shipped = load_outlines()
    assert (inside(shipped.land, lat, lon), inside(shipped.lakes, lat, lon)) == (land, lake)


def test_borders_pass_the_three_country_cairn():
    offsets_km = np.concatenate(load_outlines().borders) - project_km(69.06, 20.549)
    assert np.hypot(*offsets_km.T).min() < 5


def test_the_asset_is_small():
    assert ASSET.stat().st_size < 1_000_000


def test_saving_keeps_vertices_to_25_metres(tmp_path):
    rng = np.random.default_rng(0)
    lines = [rng.uniform(-1000, 9000, (size, 2)) for size in (4, 900, 7)]
    Outlines(lines, lines[:1], lines[1:]).save(tmp_path / "outlines.npz")
    read = load_outlines(tmp_path / "outlines.npz")
    for found, saved in zip(read.land + read.lakes + read.borders, lines * 2, strict=True):
        np.testing.assert_allclose(found, saved, atol=0.025, rtol=0)


def test_another_format_version_is_refused(tmp_path):
    np.savez(tmp_path / "outlines.npz", format_version=outlines.FORMAT_VERSION + 1)
    with pytest.raises(ValueError, match="build_outlines"):
        load_outlines(tmp_path / "outlines.npz")
