"""Bodies that are on their way."""

import socket
from contextlib import contextmanager

POINT = "/v1/points?lat=61&lon=25"


@contextmanager
def stalled(client, sent_bytes):
    """A client that promises 10,000 bytes, and stops sending."""
    head = f"POST {POINT} HTTP/1.1\r\nHost: x\r\nContent-Length: 10000\r\n\r\n"
    with socket.create_connection(("127.0.0.1", client.base_url.port), 60) as connection:
        connection.sendall(head.encode() + b"\n" * sent_bytes)
        yield connection


def test_bodies_share_a_bounded_room(start_server, gauge_file, problem_of, wait_until):
    client = start_server(max_upload_bytes=10_000, small_body_bytes=1000)
    uploads, large = client.resources.uploads, gauge_file + b"\n" * 2000
    with stalled(client, 7000), stalled(client, 0):
        wait_until(lambda: uploads.held_bytes == 7000)
        refusal = client.post(POINT, content=large)
        problem_of(refusal, 503)
        assert "retry-after" in refusal.headers
        assert client.post(POINT, content=gauge_file).status_code == 200
    wait_until(lambda: uploads.held_bytes == 0)
    assert client.post(POINT, content=large).status_code == 200


def test_a_body_alone_always_fits_and_every_end_frees_its_room(start_server, gauge_file):
    client = start_server(max_upload_bytes=10, max_body_bytes=1000)
    bodies = [gauge_file, b"nonsense\n", iter([b"\n" * 600] * 2), gauge_file]
    assert [client.post(POINT, content=body).status_code for body in bodies] == [200, 422, 413, 200]
    assert client.resources.uploads.held_bytes == 0


def test_a_stalled_body_is_given_up(start_server):
    client = start_server(upload_timeout_s=0.1)
    with stalled(client, 5000) as connection:
        assert connection.recv(1000).startswith(b"HTTP/1.1 408")
        assert client.resources.uploads.held_bytes == 0
