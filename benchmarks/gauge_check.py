"""How many planted faults does the gauge check find, beside titanlib's buddy check?

    .venv/bin/python benchmarks/gauge_check.py FOLDER... [--days 30] [--model FILE] [--tune]

Each FOLDER holds stations.csv and observations.parquet. Every method's threshold is set, for each
network, to flag 1% of the untouched readings. --tune searches for the buddy check's other settings,
which takes minutes: give it training folders only.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import titanlib
from scipy.spatial import KDTree

from nordrain import Downscaler
from nordrain.fields import MAX_AMOUNT_MM
from nordrain.gauges import Gauges
from nordrain.products.check.findings import SUSPECT_ODDS, examine
from nordrain.products.check.held_out import HeldOut
from nordrain.request import Request
from trainer.evaluation.days import Day, table_source

FALSE_ALARMS = 0.01
SOUND, SPIKE = "false alarms", "spike"
SPIKE_MM = (10, 50)
FACTORS = {"false zero": 0, "x10": 10, "/10": 0.1, "x3": 3}
"""Planted in readings of 1 mm or more. The check has no hypothesis for x3."""
KINDS = [*FACTORS, SPIKE]
SHARE_OF_EACH = 0.01
MAX_SHARE_OF_WET = 0.1


@dataclass(frozen=True)
class Buddies:
    """The radius is set gauge by gauge to reach `count` others, so it suits any network."""

    power: float
    count: int
    min_std: float
    max_height_m: float
    iterations: int

    def prepare(self, gauges: Gauges) -> Callable[[float], np.ndarray]:
        points = titanlib.Points(
            gauges.rows.lat, gauges.rows.lon, np.nan_to_num(gauges.elevation_m)
        )
        radius_m = 1010 * KDTree(gauges.xy_km).query(gauges.xy_km, [self.count + 1])[0][:, 0]
        check = partial(titanlib.buddy_check, points, gauges.amount_mm**self.power, radius_m, [2])
        rest = (self.max_height_m, 0, self.min_std, self.iterations)
        return lambda threshold: np.array(check(threshold, *rest)) == 1


TUNED = {
    "buddy check, mm": Buddies(1, 8, 1, -1, 2),
    "buddy check, root": Buddies(0.5, 8, 0.75, -1, 2),
}
MIN_STDS = {1: (0.25, 0.5, 1, 2), 0.5: (0.2, 0.35, 0.5, 0.75, 1, 1.5)}


def plant(day: Day) -> tuple[Gauges, np.ndarray]:
    """Return the day with faults in it, and each reading's kind."""
    random = np.random.default_rng(day.date.toordinal())
    amount_mm = day.gauges.amount_mm.copy()
    kinds = np.full(len(amount_mm), SOUND, object)
    each = round(SHARE_OF_EACH * len(kinds))
    wet = random.permutation(np.flatnonzero(amount_mm >= 1))
    wet = wet[: min(each * len(FACTORS), round(MAX_SHARE_OF_WET * len(wet)))]
    kinds[wet] = np.resize(random.permutation(list(FACTORS)), len(wet))
    amount_mm[wet] *= [FACTORS[kind] for kind in kinds[wet]]
    spikes = random.choice(np.flatnonzero(kinds == SOUND), each, replace=False)
    kinds[spikes] = SPIKE
    amount_mm[spikes] += random.uniform(*SPIKE_MM, each)
    return replace(day.gauges, amount_mm=amount_mm.round(1).clip(max=MAX_AMOUNT_MM)), kinds


def doubts(downscaler: Downscaler, days: list[Gauges]) -> np.ndarray:
    requests = (Request.of(gauges, downscaler.limits) for gauges in days)
    found = [examine(HeldOut.of(downscaler, request)).doubt for request in requests]
    return np.nan_to_num(np.concatenate(found))


def buddy_flags(buddies: Buddies, days: list[Gauges], sound: np.ndarray) -> np.ndarray:
    """Bisect for the threshold, and err towards more flags."""
    checks = [buddies.prepare(gauges) for gauges in days]
    low, high, best = 0.5, 32.0, np.zeros(len(sound), bool)
    for _ in range(9):
        middle = (low * high) ** 0.5
        flags = np.concatenate([check(middle) for check in checks])
        if flags[sound].mean() >= FALSE_ALARMS:
            low, best = middle, flags
        else:
            high = middle
    return best


def tune(networks: dict[str, tuple[list[Gauges], np.ndarray]]) -> None:
    def hit_rate(buddies: Buddies) -> float:
        rates = [
            buddy_flags(buddies, days, kinds == SOUND)[kinds != SOUND].mean()
            for days, kinds in networks.values()
        ]
        return float(np.mean(rates))

    for power, min_stds in MIN_STDS.items():
        grid = product([power], (3, 5, 8, 14), min_stds, (-1, 300), (1, 2))
        rates = {buddies: hit_rate(buddies) for buddies in (Buddies(*each) for each in grid)}
        for buddies in sorted(rates, key=rates.get, reverse=True)[:3]:
            print(f"{rates[buddies]:.1%} {buddies}")


def compare(downscaler: Downscaler, days: list[Gauges], kinds: np.ndarray) -> pd.DataFrame:
    doubt, sound = doubts(downscaler, days), kinds == SOUND
    flags = {
        "nordrain, default": doubt > SUSPECT_ODDS,
        "nordrain": doubt > np.quantile(doubt[sound], 1 - FALSE_ALARMS),
        **{name: buddy_flags(buddies, days, sound) for name, buddies in TUNED.items()},
    }
    return pd.DataFrame(flags, index=kinds)


def report(name: str, flags: pd.DataFrame) -> None:
    faults = flags.drop(SOUND).set_axis(["all faults"] * (flags.index != SOUND).sum())
    by_kind = pd.concat([flags, faults]).groupby(level=0)
    table = (100 * by_kind.mean()).assign(readings=by_kind.size())
    print(f"\n{name}: % flagged")
    print(table.reindex([SOUND, *KINDS, "all faults"]).round(1).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--tune", action="store_true")
    arguments = parser.parse_args()
    networks = {}
    for folder in arguments.folders:
        days = table_source(folder).spread(arguments.days).days(warn=lambda _: None)
        planted, kinds = zip(*map(plant, days), strict=True)
        networks[folder.name] = list(planted), np.concatenate(kinds)
    if arguments.tune:
        tune(networks)
        return
    downscaler = Downscaler.load(arguments.model)
    print(f"Model {downscaler.version}")
    flags = {name: compare(downscaler, *network) for name, network in networks.items()}
    for name, table in (*flags.items(), ("all networks", pd.concat(flags.values()))):
        report(name, table)


if __name__ == "__main__":
    main()
