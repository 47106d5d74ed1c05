"""Write the example gauge file: a simulated day and network in southern Scandinavia."""

import numpy as np
import pandas as pd
import torch

from nordrain import assets
from nordrain.geography.projection import unproject
from nordrain.geography.terrain import Terrain
from trainer.tasks.draws import Draws
from trainer.tasks.rain import draw_rain_mm, read_off_mm

TITLE = "Simulated gauges and simulated rain: an example for nordrain and not a measurement\n"
CENTRE_KM = (4370.0, 4110.0)
HALF_SIZE_KM = (370.0, 290.0)
GAUGES = 320
SEED = 0

if __name__ == "__main__":
    torch.manual_seed(SEED)
    terrain, draws = Terrain.shipped(), Draws(1, torch.device("cpu"))
    centre_km = torch.tensor(CENTRE_KM)
    tries_km = draws.offset(10 * GAUGES)[0] * torch.tensor(HALF_SIZE_KM)
    ground_m = terrain.height_m(tries_km + centre_km)
    # On land, and mostly low down, as real gauges are.
    chosen = ((ground_m >= 1) * (-ground_m / 700).exp()).multinomial(GAUGES)
    places = torch.cat([tries_km, ground_m[:, None]], dim=1)[chosen]
    frame = torch.cat([torch.eye(2), centre_km[None]])
    amount_mm = read_off_mm(draws, draw_rain_mm(draws, terrain, frame[None], places[None]))[0]

    lat, lon = unproject((places[:, :2] + centre_km).double().numpy())
    table = pd.DataFrame(
        {
            "id": [f"sim{number:03}" for number in range(1, GAUGES + 1)],
            "lat": lat.round(3),
            "lon": lon.round(3),
            "elevation_m": np.rint(places[:, 2].numpy()).astype(int),
            "precipitation_mm": amount_mm.double().numpy().round(1),
        }
    )
    assets.EXAMPLE_GAUGES.write_text(TITLE + table.to_csv(index=False, lineterminator="\n"))
