"""How the server's process gets its memory and gives it back. Only glibc needs to be told.

By default it returns each large block at once, so the next answer waits for fresh pages, which can
take as long as the model. And it gives each thread a heap of its own, whose gaps no other can use.
"""

import ctypes
import platform

RETURN_EVERY_S = 30
KEPT_AT_TOP_BYTES = 2**30
# From malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def reuse_freed() -> None:
    """Keep what is freed in one heap, until `return_freed`. Call it before any thread starts."""
    if glibc := _glibc():
        glibc.mallopt(_M_ARENA_MAX, 1)
        glibc.mallopt(_M_MMAP_MAX, 0)
        glibc.mallopt(_M_TRIM_THRESHOLD, KEPT_AT_TOP_BYTES)


def return_freed() -> None:
    """Give every free page back, so that the heap's gaps cannot add up over time."""
    if glibc := _glibc():
        glibc.malloc_trim(0)


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
