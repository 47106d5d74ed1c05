"""Schemathesis calls every operation in our OpenAPI with valid and invalid requests.

For a longer run: FUZZ_EXAMPLES=200 FUZZ_SEED=7 pytest -s tests/service/test_openapi_fuzzing.py
"""

import datetime as dt
import os
from collections import Counter

import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from service.worker.records import HEARTBEAT, Heartbeat, Records
from standins import stored_days
from standins.processes import PATIENCE_S

FUZZING = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 5)),
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def grounded(case, tables):
    """Chance alone seldom finds a stored day or a gauge in Europe, and so seldom gets far."""
    if case.method == "POST" and isinstance(case.body, dict) and "json" in case.media_type:
        case.body |= {name: rows for name, rows in tables.items() if name in case.path}
        case.body["observations"] = tables["observations"]
    for given_values in (case.path_parameters, case.query):
        known = {"day": "latest", "layer": "mean_mm", **stored_days.OSLO}
        if case.method == "GET" and isinstance(given_values, dict):
            given_values |= {name: known[name] for name in known.keys() & given_values.keys()}
    return case


def test_no_request_gets_a_500(start_server, shipped_model, tmp_path, observations, catchments):
    data_dir = stored_days.filled(tmp_path, shipped_model)
    # With a worker that seems alive, hindcasts are read and queued.
    Records(data_dir).write(HEARTBEAT, Heartbeat(at=dt.datetime(2999, 1, 1, tzinfo=dt.UTC), off=[]))
    client = start_server(data_dir=data_dir, max_values=1_000_000, max_hindcasts=1000)
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    tables = {"observations": observations, "points": [stored_days.OSLO], "areas": catchments}
    statuses, failures = Counter(), []

    for operation in (result.ok() for result in schema.get_all_operations()):
        modes = [
            operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
        ]

        @seed(int(os.environ.get("FUZZ_SEED", 0)))
        @FUZZING
        @given(st.one_of(modes), st.booleans())
        def call(case, ground):
            case = grounded(case, tables) if ground else case
            reply = case.call(base_url=str(client.base_url), timeout=PATIENCE_S)
            statuses[reply.status_code] += 1
            if reply.status_code >= 500:
                failures.append(case.as_curl_command())

        call()

    print(statuses)
    assert not failures, "\n".join(failures)
    assert statuses[200] and statuses[422]
