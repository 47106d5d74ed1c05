"""Time every feature through each interface, beside the peers, and print Markdown.

    make install-benchmark && .venv/bin/python -m benchmarks.speed > speed.md

It needs Linux, and contacts nothing but its own servers on loopback. Progress goes to standard
error. The exit status is 1 if a case failed, whether or not the targets are met.
"""

import argparse
import os
import re
import secrets
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from benchmarks.speed import days, floor, hindcasts, ingesting, predictions, start_up, targets
from benchmarks.speed.measuring import CORES
from benchmarks.speed.run import Run
from nordrain.providers import PROVIDERS

GROUPS = {
    "grid": predictions.grid,
    "formats": predictions.formats,
    "points": predictions.points,
    "members": predictions.members,
    "areas": predictions.areas,
    "check": predictions.check,
    "days": days.stored_days,
    "tiles": days.tiles,
    "throughput": days.throughput,
    "hindcast": hindcasts.hindcasts,
    "ingest": ingesting.ingest,
    "start-up": start_up.start_up,
    "floor": floor.floor,
}
ON_REQUEST = {"long-table": hindcasts.long_table}
PACKAGES = ("torch", "PyKrige", "gridpp", "gstools")

LEGEND = """\
Times run from the input to the answer's last byte. Every call has new input, but for those marked
cached. A quick call's time is a median, after a first run. A command's includes its start. HTTP
clients accept gzip. MB is one process's peak resident memory. The server's includes what it has
kept from the rows before."""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.speed",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--only",
        action="extend",
        nargs="+",
        choices=GROUPS | ON_REQUEST,
        metavar="NAME",
        help=f"of {', '.join(GROUPS)}; or {', '.join(ON_REQUEST)}, which otherwise does not run",
    )
    parser.add_argument("--quick", action="store_true", help="tiny inputs, to see that all runs")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    return parser.parse_args()


def isolate(folder: Path) -> None:
    """Keep this process and its children from the user's settings, data and providers."""
    for name in [name for name in os.environ if name.startswith(("NORDRAIN_", "CDSAPI_"))]:
        del os.environ[name]
    os.environ.update(
        NORDRAIN_DATA_DIR=str(folder),
        NORDRAIN_DEVICE="cpu",
        NORDRAIN_FEEDS_OFF=",".join(PROVIDERS),
        CDSAPI_RC=os.devnull,
    )
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")  # as the command does


def describe(run: Run) -> str:
    cpu = dict(re.findall(r"(?m)^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text()))
    name, family = (cpu.get(key, "unknown") for key in ("model name", "cpu family"))
    packages = ", ".join(f"{package} {version(package)}" for package in PACKAGES)
    return (
        f"Cores: {CORES} of {name} (family {family}), in float32. Load average at the start: "
        f"{os.getloadavg()[0]:.1f}. Seed {run.seed}.\n{packages}.\n"
    )


def main() -> int:
    arguments = parse_arguments()
    with (
        tempfile.TemporaryDirectory() as folder,
        Run(Path(folder), arguments.seed, arguments.quick) as run,
    ):
        isolate(run.folder)
        print(describe(run), LEGEND, "", sep="\n")
        if run.quick:
            print("**The inputs are far smaller than the rows say, so no figure counts.**\n")
        for name in arguments.only or GROUPS:
            start_s = time.perf_counter()
            with run.surviving(name):
                (GROUPS | ON_REQUEST)[name](run)
            print(f"{name} took {time.perf_counter() - start_s:.0f} s", file=sys.stderr)
    targets.report(run)
    if run.failures:
        print(f"Failed: {'; '.join(run.failures)}. Standard error has the causes.")
    return 1 if run.failures else 0


if __name__ == "__main__":
    sys.exit(main())
