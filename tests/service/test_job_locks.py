import subprocess
import sys

import pytest

from service.locks import LockHeld, LockUnavailable, RedisLocks, job_locks
from service.settings import Settings

HOLDER = """
import dataclasses, sys
from service.locks import job_locks
from service.settings import Settings
locks = job_locks(Settings())
if Settings().redis_url:
    locks = dataclasses.replace(locks, lifetime_s=2)
with locks.hold("job"):
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.fixture(params=["file", "redis"])
def locks(request, monkeypatch, tmp_path):
    monkeypatch.setenv("NORDRAIN_DATA_DIR", str(tmp_path))
    if request.param == "redis":
        monkeypatch.setenv("NORDRAIN_REDIS_URL", request.getfixturevalue("redis_server").url)
    return job_locks(Settings())


def is_free(locks, name="job"):
    try:
        with locks.hold(name):
            return True
    except LockHeld:
        return False


def test_one_holder_for_each_name(locks):
    with pytest.raises(KeyError), locks.hold("analyse/2025-12-03") as lease:
        assert not is_free(locks, "analyse/2025-12-03") and is_free(locks, "analyse/2025-12-04")
        assert not lease.lost
        raise KeyError
    assert is_free(locks, "analyse/2025-12-03")


def test_a_killed_holder_frees_the_lock(locks, wait_until):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER], **pipes) as holder:
        assert holder.stdout.readline() == b"held\n" and not is_free(locks)
        holder.kill()
    wait_until(lambda: is_free(locks))


def test_a_lock_is_renewed_past_its_lifetime(redis_server, wait_until):
    locks = RedisLocks(redis_server.client, lifetime_s=2)
    with locks.hold("job") as lease:
        first_end = lease.valid_until
        wait_until(lambda: lease.valid_until > first_end + 2)
        assert not lease.lost and not is_free(locks)


def test_a_holder_learns_that_redis_forgot(redis_server, wait_until):
    with RedisLocks(redis_server.client, lifetime_s=2).hold("job") as lease:
        redis_server.kill()
        redis_server.start()
        redis_server.client.set("nordrain:lock:job", "another's")
        wait_until(lambda: lease.lost)
        with pytest.raises(LockUnavailable, match="was lost"):
            lease.check()
    assert redis_server.client.get("nordrain:lock:job") == b"another's"


def test_without_redis_no_lock_is_kept_or_given(redis_server, wait_until):
    locks = RedisLocks(redis_server.client, lifetime_s=0.5)
    with locks.hold("job") as lease:
        redis_server.kill()
        wait_until(lambda: lease.lost)
    with pytest.raises(LockUnavailable, match="NORDRAIN_REDIS_URL"):
        is_free(locks)
