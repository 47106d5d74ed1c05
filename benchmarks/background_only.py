"""Score a forecast that is sharpened with no gauges at all, beside the raw forecast.

    .venv/bin/python benchmarks/background_only.py FOLDER [--model FILE]

FOLDER holds stations.csv, and observations.parquet with a `background_mm` column.
"""

import argparse
from pathlib import Path

import pandas as pd
import torch

from nordrain import Downscaler
from nordrain.distributions import BernoulliGamma
from nordrain.fields import PARAMETERS


def score(downscaler: Downscaler, day: pd.DataFrame) -> pd.DataFrame:
    places = day[["lat", "lon", "elevation_m"]]
    forecast = day[["lat", "lon"]].assign(precipitation_mm=day.background_mm)
    answer = downscaler.points(None, places, background=forecast)
    marginal = BernoulliGamma(*(torch.tensor(answer[name].values) for name in PARAMETERS))
    truth_mm = torch.tensor(day.precipitation_mm.to_numpy("f4"))
    rank = marginal.cdf(truth_mm)
    rank = torch.where(truth_mm > 0, rank, rank * torch.rand_like(rank))
    return pd.DataFrame(
        {
            "CRPS, mm": marginal.crps_mm(truth_mm),
            "error of the median, mm": (marginal.quantile_mm(0.5) - truth_mm).abs(),
            "error of the raw forecast, mm": abs(day.background_mm - day.precipitation_mm).values,
            "inside the 90% interval": (rank > 0.05) & (rank < 0.95),
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    downscaler = Downscaler.load(arguments.model)
    stations = pd.read_csv(arguments.folder / "stations.csv", dtype={"station": str})
    rows = pd.read_parquet(arguments.folder / "observations.parquet").merge(stations)
    rows = rows.dropna(subset=["precipitation_mm", "background_mm"])
    cases = pd.concat(score(downscaler, day) for _, day in rows.groupby("date"))
    print(f"{len(cases):,} cases", cases.mean().round(3).to_string(), sep="\n")
