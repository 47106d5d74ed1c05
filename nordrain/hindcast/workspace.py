"""The folder in which a hindcast grows. The output gets its name only once it is whole."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from nordrain.errors import InvalidInput, NordrainError
from nordrain.files import remove_leftovers, write_atomically

FORMAT_VERSION = 1
_VERSION_KEY = "hindcast_format_version"


class OtherRun(InvalidInput):
    """The output was begun with other input, options or model."""


class Workspace:
    def __init__(self, output: Path) -> None:
        self.output = output
        self.folder = output.with_name(f"{output.name}.unfinished")
        self.days = self.folder / "days"
        self.scratch = self.folder / "scratch"
        self._state, self._lock = self.folder / "run.json", self.folder / "lock"

    def begun(self) -> dict[str, Any] | None:
        """Return what an earlier run was of, if any. Raises if either name is taken otherwise."""
        if self.output.exists() or self.output.is_symlink():
            raise InvalidInput(f"{self.output} exists already. Remove it, or choose another name.")
        if not self.output.parent.is_dir():
            raise InvalidInput(f"The folder {self.output.parent} does not exist. Make it first.")
        if not self.folder.exists():
            return None
        with suppress(OSError, ValueError, LookupError, TypeError):
            if all(
                path == self._lock or path.match(".run.json.*") for path in self.folder.iterdir()
            ):
                return None  # killed before it had written anything
            state = json.loads(self._state.read_bytes())
            if state[_VERSION_KEY] == FORMAT_VERSION:
                return state
        raise InvalidInput(
            f"{self.folder} is in the way, and is no hindcast that this nordrain can resume. "
            "Move it, or choose another name for the output."
        )

    @contextmanager
    def opened(self, about: Mapping[str, Any]) -> Iterator[int]:
        """Hold the folder for the run that `about` describes, and yield how many days are done."""
        self.begun()
        self.folder.mkdir(exist_ok=True)
        try:
            lock = filelock.FileLock(self._lock).acquire(blocking=False)
        except filelock.Timeout:
            raise NordrainError(f"Another hindcast is writing {self.output} right now.") from None
        with lock:
            self._about = json.loads(json.dumps(about, default=float))
            state = self.begun()
            if state:
                self._require_same(state["about"])
            remove_leftovers(self.folder)
            _remove(self.scratch)
            done = state["days_done"] if state and self.days.exists() else 0
            self.record(done)
            yield done

    def record(self, days_done: int) -> None:
        state = {_VERSION_KEY: FORMAT_VERSION, "about": self._about, "days_done": days_done}
        write_atomically(self._state, json.dumps(state).encode())

    def deliver(self, finished: Path) -> None:
        """Give the output its name, and remove what was ours."""
        self.begun()  # something else may have taken the name since
        finished.rename(self.output)
        for path in (self.days, self._state, self._lock):
            _remove(path)
        with suppress(OSError):  # anything else in there is somebody else's
            self.folder.rmdir()

    def _require_same(self, before: Mapping[str, Any]) -> None:
        now = self._about
        if changed := [name for name in now | dict(before) if before.get(name) != now.get(name)]:
            was = (
                n if n in ("input", "areas") else f"{n} (it was {before.get(n)})" for n in changed
            )
            raise OtherRun(
                f"{self.folder} holds the start of a hindcast that differs in {', '.join(was)}. "
                "Run that one again to finish it, or delete the folder to start afresh."
            )


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
