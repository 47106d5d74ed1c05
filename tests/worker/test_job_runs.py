"""When a job runs, whatever it does."""

import datetime as dt
from dataclasses import dataclass, field

import pytest

from nordrain.errors import NordrainError
from service.settings import load_settings
from service.worker.records import Records
from service.worker.runner import Runner
from service.worker.schedule import Outcome


@dataclass
class Chore:
    """A job that does what a test tells it to."""

    name = "chore"
    action: object = lambda run: None
    runs: list = field(default_factory=list)

    def occasion(self, record, now):
        return str(now.date())

    def run(self, run):
        self.runs.append(run)
        return self.action(run) or Outcome("Done.")


def raising(error):
    def action(run):
        raise error

    return action


@pytest.fixture
def job():
    return Chore()


@pytest.fixture
def new_runner(job, clock):
    return lambda: Runner(load_settings(), [job], clock)


@pytest.fixture
def record(data_dir):
    return lambda: Records(data_dir).read("chore")


@pytest.mark.parametrize("locks", ["files", "redis", "redis that restarts", "one of each"])
def test_two_workers_never_do_the_same_job(job, new_runner, configure, request, locks):
    without_redis = new_runner()
    if locks != "files":
        redis_server = request.getfixturevalue("redis_server")
        configure(redis_url=redis_server.url)
    first, meanwhile = new_runner(), []
    second = without_redis if locks == "one of each" else new_runner()

    def let_the_second_try(run):
        if locks == "redis that restarts":
            redis_server.client.flushall()
        job.action = lambda run: None
        meanwhile.append(second.perform("chore"))

    job.action = let_the_second_try
    assert first.perform("chore")
    assert (meanwhile, second.perform("chore"), len(job.runs)) == ([False], False, 1)


def test_failures_back_off_and_the_last_is_remembered(job, new_runner, clock, record):
    runner, job.action = new_runner(), raising(NordrainError("It broke. Mend it."))
    for minutes in (15, 30, 60):
        assert runner.perform("chore")
        clock.advance(minutes=minutes - 1)
        assert runner.due() == []
        clock.advance(minutes=1)
    job.action = lambda run: None
    assert runner.perform("chore")
    assert (record().failures, record().errors, runner.due()) == (0, ["It broke. Mend it."], [])


def test_a_restart_retries_a_failed_job_at_once(job, new_runner, clock):
    job.action = raising(NordrainError("It broke."))
    new_runner().perform("chore")
    clock.advance(seconds=1)
    assert new_runner().due() == ["chore"]


def test_an_unexpected_error_keeps_its_message_out_of_the_record(job, new_runner, record):
    job.action = raising(KeyError("hush"))
    assert new_runner().perform("chore")
    assert record().errors == ["An unexpected KeyError is in the worker's log."]


def test_an_interrupted_job_is_resumed_but_not_in_a_tight_loop(job, new_runner, clock, record):
    job.action = lambda run: run.check()
    for _ in range(4):
        runner = new_runner()
        assert runner.due() == ["chore"]
        runner.stopping.set()
        assert not runner.perform("chore")
    assert (new_runner().due(), record().errors) == ([], [])
    clock.advance(minutes=15)
    assert new_runner().perform("chore")


def test_a_memo_outlasts_a_failed_run(job, new_runner, clock):
    for job.action in (lambda run: Outcome(memo={"a": 1}), raising(OSError()), lambda run: None):
        assert new_runner().perform("chore")
        clock.advance(days=1)
    assert job.runs[-1].memo == {"a": 1}
    assert job.runs[-1].now.date() == dt.date(2025, 12, 12)


def test_a_job_that_this_worker_lacks_is_passed_over(new_runner, job):
    assert (new_runner().perform("../other"), job.runs) == (False, [])


def test_a_record_of_a_later_format_is_not_overwritten(new_runner, data_dir, job):
    path = data_dir / "jobs/chore.json"
    path.parent.mkdir(parents=True)
    path.write_text('{"format_version": 2}')
    with pytest.raises(NordrainError, match="format version 2"):
        new_runner().due()
    assert (new_runner().perform("chore"), job.runs) == (False, [])
    assert path.read_text() == '{"format_version": 2}'
