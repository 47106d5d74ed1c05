"""Keeps torch as quick in a server's threads as it is in a script."""

from collections.abc import Callable
from functools import cache
from typing import TypeVar

import torch  # noqa: F401  # loads the OpenMP library that is looked for below
from threadpoolctl import ThreadpoolController

_OMP_PAUSE_SOFT = 1

Result = TypeVar("Result")


def then_dismiss_helpers(work: Callable[[], Result]) -> Result:
    """Do the work, and end the OpenMP threads that torch has started to help this thread.

    Each thread that calls torch gets a team of its own, and keeps it. Once all the teams, idle ones
    too, have more threads than there are cores, GNU OpenMP sleeps after every operation where it
    would spin. Work of many small operations, such as drawing members, then waits to be woken.
    """
    try:
        return work()
    finally:
        for pause in _pauses():
            pause(_OMP_PAUSE_SOFT)


@cache
def _pauses() -> list[Callable[[int], int]]:
    libraries = ThreadpoolController().select(prefix="libgomp").lib_controllers
    found = (getattr(library.dynlib, "omp_pause_resource_all", None) for library in libraries)
    return list(filter(None, found))  # it came with GCC 9
