"""Do members cover 5-day and 30-day sums at held-out gauges, and over groups of them?

    .venv/bin/python benchmarks/day_sums.py FOLDER [--days 180] [--model FILE]

FOLDER holds stations.csv and observations.parquet, with consecutive days. It also prints how the
errors' normal scores correlate from day to day, which the members' noise is fitted to.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special
from scipy.spatial import KDTree

from nordrain import Downscaler
from nordrain.geography.projection import project_km

MEMBERS = 100
GROUP = 12
SURELY_WET = 0.8
"""Dry readings hide their score, so correlations use only the cases where they are unlikely."""


def inside_90(members_mm: np.ndarray, truth_mm: np.ndarray) -> float:
    low, high = np.quantile(members_mm, [0.05, 0.95], axis=0, method="weibull")
    return ((low <= truth_mm) & (truth_mm <= high))[members_mm.mean(0) > 1].mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--days", type=int, default=180)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    downscaler = Downscaler.load(arguments.model)
    rows = pd.read_parquet(arguments.folder / "observations.parquet")
    table = rows.pivot(index="date", columns="station", values="precipitation_mm")
    table = table[-arguments.days :].dropna(axis=1).sample(frac=1, axis=1, random_state=0)
    stations = pd.read_csv(arguments.folder / "stations.csv", dtype={"station": str})
    stations = stations.set_index("station").loc[table.columns]
    given, asked = stations[::2], stations[1::2]

    answers = [
        downscaler.points(given.assign(precipitation_mm=day), asked, date=date, members=MEMBERS)
        for date, day in table.iterrows()
    ]
    wet, shape, scale_mm, members_mm = (
        np.stack([answer[name] for answer in answers], axis=-2)
        for name in ("wet_probability", "gamma_shape", "gamma_scale_mm", "members_mm")
    )
    truth_mm = table[asked.index].to_numpy()
    below = (1 - wet) / 2 + (truth_mm > 0) * ((1 - wet) / 2)
    scores = special.ndtri(below + wet * special.gammainc(shape, truth_mm / scale_mm))
    scores = pd.DataFrame(scores.clip(-3.3, 3.3)).where(wet > SURELY_WET)
    for lag in (1, 2, 3, 5, 10, 20, 30):
        print(f"lag {lag:2} days: correlation {scores.stack().corr(scores.shift(lag).stack()):.3f}")

    xy_km = project_km(asked.lat, asked.lon)
    groups = KDTree(xy_km).query(xy_km[::3], GROUP)[1]
    for days in (1, 5, 30):
        starts = np.arange(0, len(table) - days + 1, days)
        sums_mm = [
            np.add.reduceat(amounts_mm[..., : starts[-1] + days, :], starts, axis=-2)
            for amounts_mm in (members_mm, truth_mm)
        ]
        areas = inside_90(*(sum_mm[..., groups].mean(-1) for sum_mm in sums_mm))
        print(f"{days:2}-day sums inside 90%: gauges {inside_90(*sums_mm):.3f}, areas {areas:.3f}")


if __name__ == "__main__":
    main()
