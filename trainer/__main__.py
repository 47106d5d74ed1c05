"""`python -m trainer CONFIG`, for a machine that has only torch, numpy and safetensors."""

import argparse
import sys

from nordrain.errors import NordrainError
from trainer.config import load_config
from trainer.run import train

parser = argparse.ArgumentParser(prog="python -m trainer", description="Train a nordrain model.")
parser.add_argument("config", help="a TOML file, or the name of a shipped config")
parser.add_argument("--out", help="folder for the weights, checkpoint and curves")
parser.add_argument("--steps", type=int)
parser.add_argument("--minutes", type=float)
parser.add_argument("--device", help="cpu or cuda; by default, cuda where there is one")
options = vars(parser.parse_args())
try:
    print(train(load_config(options.pop("config"), **options)))
except NordrainError as error:
    sys.exit(str(error))
