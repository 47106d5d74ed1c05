"""Set the simulator beside real gauges, by simulating rain at those gauges' own places.

    .venv/bin/python benchmarks/simulator_check.py PACK...

Each PACK is a file that `python -m trainer.prepare` made.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from nordrain.geography.terrain import Terrain
from trainer.packs import Pack
from trainer.tasks.draws import Draws
from trainer.tasks.rain import draw_rain_mm, read_off_mm

DAYS = 1500
DISTANCES_KM = (1, 10, 20, 50, 100, 200)
CPU = torch.device("cpu")


def simulate_mm(pack: Pack, terrain: Terrain) -> torch.Tensor:
    centre_km, draws = pack.xy_km.mean(0), Draws(DAYS, CPU)
    height_m = torch.where(pack.height_m.isnan(), terrain.height_m(pack.xy_km), pack.height_m)
    places = torch.cat([pack.xy_km - centre_km, height_m[:, None]], 1).expand(DAYS, -1, -1)
    frame = torch.cat([torch.eye(2), centre_km[None]]).expand(DAYS, 3, 2)
    return read_off_mm(draws, draw_rain_mm(draws, terrain, frame, places))


def describe(amount_mm: torch.Tensor, xy_km: torch.Tensor) -> dict[str, float]:
    table = pd.DataFrame(amount_mm.numpy())
    readings_mm = table.stack().dropna()
    wet_mm = readings_mm[readings_mm > 0]
    correlation = pd.Series(np.sqrt(table).corr().to_numpy().ravel())
    band_km = pd.cut(torch.cdist(xy_km, xy_km).flatten().numpy(), DISTANCES_KM)
    return {
        "wet share": len(wet_mm) / len(readings_mm),
        **{f"wet {level:.1%} quantile, mm": wet_mm.quantile(level) for level in (0.5, 0.9, 0.99)},
        **{f"correlation, {km} km": r for km, r in correlation.groupby(band_km).median().items()},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("packs", nargs="+", type=Path)
    torch.manual_seed(0)
    columns = {}
    for path in parser.parse_args().packs:
        pack = Pack.load(path, CPU)
        columns[path.stem] = describe(pack.amount_mm, pack.xy_km)
        columns[f"{path.stem}, simulated"] = describe(
            simulate_mm(pack, Terrain.shipped()), pack.xy_km
        )
    print(pd.DataFrame(columns).round(2).to_string())
