"""The store's JSON files, each with a format version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from model_store.errors import ModelStoreError
from nordrain.files import write_atomically

FORMAT_VERSION = 1


def write_record(path: Path, fields: Mapping[str, object]) -> None:
    record = {"format_version": FORMAT_VERSION, **fields}
    write_atomically(path, json.dumps(record, indent=2).encode() + b"\n")


def read_record(path: Path) -> dict[str, Any]:
    """Raises ValueError if the file is not a record."""
    match json.loads(path.read_bytes()):
        case {"format_version": int(found), **fields} if found == FORMAT_VERSION:
            return cast(dict[str, Any], fields)
        case {"format_version": int(found)}:
            raise ModelStoreError(
                f"The model store's {path.name} has format version {found}, and this nordrain "
                f"reads version {FORMAT_VERSION}. Upgrade nordrain."
            )
    raise ValueError("not a record")
