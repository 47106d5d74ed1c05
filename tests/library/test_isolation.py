"""The process apart, in which files from strangers are read."""

import os
import signal
import sys
import threading
import time
from functools import partial

import pytest

from nordrain import isolation
from nordrain.cancellation import Cancelled, run_until
from nordrain.isolation import Overwhelmed, run_apart

MEMORY_BYTES = 700_000_000


def test_results_and_errors_come_back():
    assert run_apart(os.getpid, MEMORY_BYTES) != os.getpid()
    assert run_apart(partial(print, "noise", flush=True), MEMORY_BYTES) is None
    with pytest.raises(ValueError, match="invalid literal"):
        run_apart(partial(int, "x"), MEMORY_BYTES)


@pytest.mark.parametrize(
    ("work", "words"),
    [
        (partial(signal.raise_signal, signal.SIGSEGV), "crashes"),
        (partial(sum, range(10**15)), "takes over 0.1 s"),
        pytest.param(
            partial(bytes, 2 * MEMORY_BYTES),
            "takes over 700 MB",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has the cap"),
        ),
    ],
)
def test_a_disaster_costs_one_refusal(monkeypatch, work, words):
    monkeypatch.setattr(isolation, "CPU_LIMIT_S", 0.1)
    pid = run_apart(os.getpid, MEMORY_BYTES)
    with pytest.raises(Overwhelmed, match=words):
        run_apart(work, MEMORY_BYTES)
    assert run_apart(os.getpid, MEMORY_BYTES) not in (None, pid)


def test_cancelled_work_ends_and_leaves_no_reply_behind():
    pid, stop = run_apart(os.getpid, MEMORY_BYTES), threading.Event()
    stop.set()
    with pytest.raises(Cancelled):
        run_until(stop, lambda: run_apart(partial(time.sleep, 600), MEMORY_BYTES))
    assert run_apart(os.getpid, MEMORY_BYTES) not in (None, pid)
