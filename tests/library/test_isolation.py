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
from nordrain.isolation import Overwhelmed, run_afresh, run_apart

MEMORY_BYTES = 700_000_000


@pytest.fixture(params=[run_apart, partial(run_afresh, warm_up=int)], ids=["reused", "afresh"])
def run(request):
    return request.param


def test_results_and_errors_come_back(run):
    assert run(os.getpid, MEMORY_BYTES) != os.getpid()
    assert run(partial(print, "noise", flush=True), MEMORY_BYTES) is None
    with pytest.raises(ValueError, match="invalid literal"):
        run(partial(int, "x"), MEMORY_BYTES)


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
def test_a_disaster_costs_one_refusal(run, monkeypatch, work, words):
    monkeypatch.setattr(isolation, "CPU_LIMIT_S", 0.1)
    pid = run(os.getpid, MEMORY_BYTES)
    with pytest.raises(Overwhelmed, match=words):
        run(work, MEMORY_BYTES)
    assert run(os.getpid, MEMORY_BYTES) not in (None, pid)


def test_cancelled_work_ends_and_leaves_no_reply_behind(run):
    pid, stop = run(os.getpid, MEMORY_BYTES), threading.Event()
    stop.set()
    with pytest.raises(Cancelled):
        run_until(stop, lambda: run(partial(time.sleep, 600), MEMORY_BYTES))
    assert run(os.getpid, MEMORY_BYTES) not in (None, pid)


def test_a_fresh_process_has_the_warm_up_and_nothing_of_the_call_before():
    warm_up = partial(os.umask, 0o11)
    for _ in range(3):
        assert run_afresh(partial(os.umask, 0o77), MEMORY_BYTES, warm_up) == 0o11
