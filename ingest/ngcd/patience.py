"""How long a run waits. Left to itself, cdsapi retries for 16 hours and polls for ever."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Patience:
    wait_s: float = 3600
    """The run ends when no job has ended for this long."""
    run_s: float = math.inf
    """After this long, the run ends as soon as the batch in hand is stored."""
    job_s: float = 48 * 3600
    """A job that has not ended at this age is cancelled, and asked for again."""
    poll_s: float = 30
    """The longest pause between two looks at the jobs."""
    tries: int = 3
    """For each call that meets a 429, a 5xx or a broken connection."""
    retry_s: float = 10
    timeout_s: float = 60
    """The longest silence on a connection."""
    call_s: float = 3600
    """The longest that one call may take with all its tries. A month's download is one."""
    longest_pause_s: float = 120
    """Retry-After is waited for up to this. If it asks for more, the run ends."""


PATIENT = Patience()
BRIEF = Patience(wait_s=60, run_s=600)
"""For a run on a schedule, which comes back for its jobs."""
