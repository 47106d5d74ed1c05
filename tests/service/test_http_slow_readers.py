"""Answers that are on their way."""

import socket
from http.client import HTTPConnection, IncompleteRead

import pytest

from service.prediction import Plan

CALL = "/v1/grid?f=netcdf"
ANSWER = bytes(range(251)) * 120_000
"""Far more than the sockets' buffers take."""


@pytest.fixture
def not_reading(monkeypatch, gauge_file):
    """Ask for a large answer, and return the reply with its body unread."""
    monkeypatch.setattr(Plan, "run", lambda *_: ANSWER)

    def ask(client):
        connection = HTTPConnection("127.0.0.1", client.base_url.port, 60)
        connection.request("POST", CALL, gauge_file, {"Connection": "close"})
        return connection.getresponse()

    return ask


def test_unread_answers_share_a_bounded_room(
    start_server, not_reading, gauge_file, problem_of, wait_until
):
    client = start_server(max_unsent_bytes=1000)
    with not_reading(client) as slow:
        refusal = client.post(CALL, content=gauge_file)
        problem_of(refusal, 503)
        assert "retry-after" in refusal.headers
        assert client.get("/healthz").status_code == 200
        assert slow.read() == ANSWER
    not_reading(client).close()
    wait_until(lambda: client.post(CALL, content=gauge_file).content == ANSWER)


def test_a_reader_that_stalls_is_given_up(start_server, not_reading, caplog, wait_until):
    with not_reading(start_server(send_timeout_s=0.1)) as stalled:
        wait_until(lambda: "without completing" in caplog.text)
        with pytest.raises(IncompleteRead):
            stalled.read()


@pytest.mark.parametrize("answers_read", [0, 1])
def test_a_client_that_pipelines_and_leaves_is_no_fault(
    start_server, not_reading, gauge_file, caplog, wait_until, answers_read
):
    client = start_server(max_unsent_bytes=1000)
    head = f"POST {CALL} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(gauge_file)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", client.base_url.port), 60) as connection:
        connection.sendall((head.encode() + gauge_file) * (answers_read + 2))
        with connection.makefile("rb") as replies:
            replies.read(answers_read * len(ANSWER) + 10_000)
    wait_until(lambda: client.post(CALL, content=gauge_file).content == ANSWER)
    assert 'status="500"' not in client.get("/metrics").text
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
