"""`python -m trainer.prepare`: turn gauge records and the archive into packs."""

import argparse
import sys
from pathlib import Path

from nordrain.errors import NordrainError
from trainer.prepare.archive import pack_archive
from trainer.prepare.stations import pack_folder

parser = argparse.ArgumentParser(prog="python -m trainer.prepare", description="Make packs.")
parser.add_argument(
    "folders", nargs="*", type=Path, help="each with stations.csv and observations.parquet"
)
parser.add_argument("--archive", type=Path, metavar="DATA_DIR", help="also pack this archive")
parser.add_argument("-o", "--out", type=Path, default=Path("packs"))
arguments = parser.parse_args()
if not arguments.folders and not arguments.archive:
    parser.error("give a folder, or --archive")
try:
    arguments.out.mkdir(parents=True, exist_ok=True)
    for folder in arguments.folders:
        path = arguments.out / f"{folder.resolve().name}.safetensors"
        pack_folder(folder).save(path)
        print(path)
    if arguments.archive:
        print(*pack_archive(arguments.archive, arguments.out), sep="\n")
except (NordrainError, OSError) as error:
    sys.exit(str(error))
