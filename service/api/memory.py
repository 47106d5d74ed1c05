"""Gives the server's free memory back to the system. Only glibc needs to be told.

malloc keeps its default settings. Forbidding `mmap`, so as to reuse pages, is not safe: a NetCDF
file grows by `realloc` in steps of 64 kB, and each step can then copy it all.
"""

import ctypes
import platform

RETURN_EVERY_S = 30


def return_freed() -> None:
    """Give every free page back, so that the gaps in the threads' heaps cannot add up."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
