"""A client that costs far less than the server: httpx would be the bottleneck."""

import asyncio
import itertools
import re
import time
from collections.abc import Iterator

import httpx
import uvloop

from benchmarks.speed.measuring import PATIENCE_S, Figures

CONNECTIONS = 16
LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def hammer(url: httpx.URL, paths: list[str], seconds: float) -> Figures:
    """GET the paths in turn, on connections that are kept alive. Any status but 200 is an error."""
    host = url.netloc.decode()
    requests = itertools.cycle(f"GET {p} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode() for p in paths)
    start_s, start_cpu_s = time.perf_counter(), time.thread_time()

    async def together() -> list[int]:
        clients = (_converse(url, requests, start_s + seconds) for _ in range(CONNECTIONS))
        return await asyncio.wait_for(asyncio.gather(*clients), PATIENCE_S)

    replies = sum(uvloop.run(together()))
    wall_s, cpu_s = time.perf_counter() - start_s, time.thread_time() - start_cpu_s
    return {"Replies a second": replies / wall_s, "Client's CPU, %": 100 * cpu_s / wall_s}


async def _converse(url: httpx.URL, requests: Iterator[bytes], until_s: float) -> int:
    reader, writer = await asyncio.open_connection(url.host, url.port)
    replies = 0
    try:
        while time.perf_counter() < until_s:
            writer.write(next(requests))
            head = await reader.readuntil(b"\r\n\r\n")
            if not head.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(head.decode())
            await reader.readexactly(int(LENGTH.findall(head)[0]))
            replies += 1
    finally:
        writer.close()
    return replies
