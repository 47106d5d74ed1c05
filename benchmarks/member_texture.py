"""Do members look like rain? Compare their correlation at 1-10 km with a real 1 km analysis's.

    .venv/bin/python benchmarks/member_texture.py MET_NORDIC.nc [--model FILE]

Each field of the file is read at made-up gauges about 17 km apart in central Sweden, and mapped
again from those. The file needs `precipitation` by time, y and x, and a `proj4` attribute.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pyproj
import xarray as xr

from nordrain import Downscaler
from nordrain.geography.projection import CRS, unproject

BBOX = (9, 58.5, 18, 64)
KM2_A_GAUGE = 300
LAGS_KM = (1, 2, 5, 10)


def correlations(amount_mm: xr.DataArray) -> dict[str, float]:
    root = amount_mm**0.5
    return {
        f"{lag} km": np.mean([xr.corr(root, root.shift({axis: lag})) for axis in ("x", "y")])
        for lag in LAGS_KM
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("field", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    downscaler, analysis = Downscaler.load(arguments.model), xr.open_dataset(arguments.field)

    one_gauge = pd.DataFrame({"lat": [60], "lon": [15], "precipitation_mm": [0]})
    cells = downscaler.grid(one_gauge, bbox=BBOX).mean_mm
    to_field = pyproj.Transformer.from_crs(CRS, analysis.attrs["proj4"], always_xy=True)
    x, y = (cells.copy(data=axis) for axis in to_field.transform(*np.meshgrid(cells.x, cells.y)))
    rows = {}
    for number, field in enumerate(analysis.precipitation):
        field = field.rename(x="east", y="north").sel(east=x, north=y, method="nearest")
        truth_mm = field.where(field >= 0.1, 0).where(cells.notnull() & field.notnull())
        sites = truth_mm.to_series().dropna().sample(frac=1 / KM2_A_GAUGE, random_state=number)
        lat, lon = unproject(sites.index.to_frame()[["x", "y"]].to_numpy() / 1000)
        gauges = pd.DataFrame({"lat": lat, "lon": lon, "precipitation_mm": sites.to_numpy()})
        answer = downscaler.grid(gauges, bbox=BBOX, members=4)
        rows[number, "analysis"] = correlations(truth_mm)
        rows[number, "members"] = correlations(answer.members_mm)
        rows[number, "mean_mm"] = correlations(answer.mean_mm)
    print(pd.DataFrame(rows).T.groupby(level=1).mean().round(3).to_string())
