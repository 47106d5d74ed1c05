"""A folder of immutable versions, and the record of which one is current.

    versions/VERSION/model.safetensors
    versions/VERSION/manifest.json
    current.json                        the promoted versions, newest first

Writers take a file lock and publish by renaming. Readers need no lock.
"""

import datetime as dt
import hashlib
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from model_store.errors import DamagedModel, ModelStoreError, UnknownModel
from model_store.manifest import Manifest
from model_store.records import read_record, write_record
from nordrain import assets
from nordrain.errors import InvalidInput
from nordrain.files import write_atomically
from nordrain.neural_process.weights import Weights, load_weights

SHIPPED = "shipped"
"""Stands for the model inside the installed package, whichever version that is."""

WEIGHTS = "model.safetensors"
MANIFEST = "manifest.json"
_VERSION = re.compile(r"\w[\w.-]{0,49}-[0-9a-f]{8}")

Gate = Callable[[Weights], None]
"""Looks at a candidate for promotion, and raises PromotionRefused to keep it out."""


class ModelStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._versions = folder / "versions"
        self._pointer = folder / "current.json"

    def versions(self) -> list[str]:
        """The versions that have been added, oldest first, damaged ones included."""
        folders = self._folders()
        return sorted(folders, key=lambda version: folders[version].stat().st_mtime_ns)

    def history(self) -> list[str]:
        """The current version, then those that rollbacks lead to. The last is SHIPPED."""
        with suppress(OSError, ValueError):
            try:
                record = read_record(self._pointer)
            except FileNotFoundError:
                return [SHIPPED]
            match record:
                case {"promoted": [*promoted]} if all(isinstance(name, str) for name in promoted):
                    return [*promoted, SHIPPED]
        raise DamagedModel(
            f"The model store's {self._pointer.name} cannot be read. "
            "Write it anew with `nordrain models promote VERSION`."
        )

    def manifest(self, version: str) -> Manifest:
        folder = self._find(version)
        if folder is None:
            return _shipped_manifest()
        with _damage_to(version):
            return Manifest(**read_record(folder / MANIFEST))

    def load(self, version: str) -> Weights:
        """Read a version's weights, and check that they are the ones that were added."""
        folder = self._find(version)
        if folder is None:
            return load_weights(assets.MODEL)
        expected = self.manifest(version).sha256
        with _damage_to(version):
            if _sha256((folder / WEIGHTS).read_bytes()) != expected:
                raise ValueError("another checksum")
            weights = load_weights(folder / WEIGHTS)
            if weights.version != version:
                raise ValueError("another version")
        return weights

    def add(self, file: Path, scores: Mapping[str, Any] | None = None) -> Manifest:
        """Copy in a weights file. Adding it again changes nothing, or mends a damaged copy."""
        weights, content = load_weights(file), file.read_bytes()
        version, sha256 = weights.version, _sha256(content)
        if not _VERSION.fullmatch(version):
            raise InvalidInput(
                f"The model in {file} is named {weights.provenance.name!r:.80}. Train it with a "
                "name of up to 50 letters, digits, dots, hyphens and underscores."
            )
        if not version.endswith(sha256[:8]):
            raise InvalidInput(f"{file} changed while it was being read. Add it again.")
        with self._writing():
            if version in self._folders():
                with suppress(DamagedModel):
                    self.load(version)
                    return self.manifest(version)
            now = dt.datetime.now(dt.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
            self._publish(content, Manifest.of(weights, sha256, now, scores or {}))
        return self.manifest(version)

    def promote(self, version: str, gate: Gate) -> None:
        """Make a version current, if it is whole and the gate lets it through."""
        with self._writing():
            candidate = self.load(version)
            if self._find(version) is None:
                version = SHIPPED
            try:
                history = self.history()
            except DamagedModel:
                history = []
            if history[:1] != [version]:
                gate(candidate)
                write_record(self._pointer, {"promoted": [version, *history[:-1]]})

    def rollback(self) -> str:
        """Undo the last promotion, and return the version that is current again."""
        with self._writing():
            _, *earlier = self.history()
            if not earlier:
                raise ModelStoreError(
                    "There is no promotion to undo: the shipped model is current."
                )
            self.load(earlier[0])
            write_record(self._pointer, {"promoted": earlier[:-1]})
        return earlier[0]

    def _folders(self) -> dict[str, Path]:
        return {
            path.name: path for path in self._versions.glob("*") if _VERSION.fullmatch(path.name)
        }

    def _find(self, version: str) -> Path | None:
        """Return a version's folder, or None for the shipped model."""
        # The name may come from a request, so it is looked up and never joined to a path.
        if folder := self._folders().get(version):
            return folder
        if version in (SHIPPED, _shipped_manifest().version):
            return None
        raise UnknownModel(f"There is no model {version!r:.80}. `nordrain models list` names them.")

    def _publish(self, content: bytes, manifest: Manifest) -> None:
        aside, folder = self._folder / ".adding", self._versions / manifest.version
        shutil.rmtree(aside, ignore_errors=True)  # what a killed writer left
        aside.mkdir()
        try:
            write_atomically(aside / WEIGHTS, content)
            write_record(aside / MANIFEST, asdict(manifest))
            shutil.rmtree(folder, ignore_errors=True)  # a damaged copy
            aside.rename(folder)
        finally:
            shutil.rmtree(aside, ignore_errors=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self._versions.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / ".lock"):
                yield
        except OSError as error:
            raise ModelStoreError(
                f"Cannot write to the model store: {error.strerror}. Check the data folder."
            ) from error


@contextmanager
def _damage_to(version: str) -> Iterator[None]:
    try:
        yield
    except (OSError, TypeError, ValueError) as error:
        raise DamagedModel(
            f"The model {version} is damaged or unreadable. "
            "Add its file again with `nordrain models add`, or promote another version."
        ) from error


@cache
def _shipped_manifest() -> Manifest:
    return Manifest.of(load_weights(assets.MODEL), _sha256(assets.MODEL.read_bytes()), None, {})


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
