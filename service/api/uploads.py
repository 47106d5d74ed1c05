"""Receives bodies, within limits on each one and on all of them together."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from fastapi import HTTPException, Request

from nordrain.errors import TooLarge
from service.api.lanes import Busy
from service.settings import Settings

LARGE_SHARE = 0.75
"""How much of the room large bodies may fill. The rest is kept for small ones."""


@dataclass(frozen=True)
class Message:
    """A request's content, received in full and not yet parsed."""

    body: bytes
    content_type: str
    query: Sequence[tuple[str, str]]
    digest: str
    """A SHA-256 of the three."""


class Uploads:
    """Counts bytes as they come, so a mere Content-Length takes no room. For one event loop."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.held_bytes = 0

    @asynccontextmanager
    async def receive(self, request: Request) -> AsyncIterator[Message]:
        """Read the body, which counts as held until the block ends."""
        if request.headers.get("content-encoding", "identity").lower() != "identity":
            raise HTTPException(415, "The body is compressed. Send it without a Content-Encoding.")
        self._check_size(int(request.headers.get("content-length", 0)))
        content_type = request.headers.get("content-type", "")
        query = [pair for pair in request.query_params.multi_items() if pair[0] != "f"]
        digest = hashlib.sha256(repr((content_type, query)).encode())
        chunks: list[bytes] = []
        size_bytes = 0
        try:
            async with self._in_time():
                async for chunk in request.stream():
                    chunks.append(chunk)
                    digest.update(chunk)
                    size_bytes += len(chunk)
                    self.held_bytes += len(chunk)
                    self._check_size(size_bytes)
                    if chunk:
                        self._check_room(size_bytes)
            body = b"".join(chunks)
            chunks.clear()
            yield Message(body, content_type, query, digest.hexdigest())
        finally:
            chunks.clear()  # a refusal's traceback keeps this frame while the reply lingers
            self.held_bytes -= size_bytes

    def _check_size(self, size_bytes: int) -> None:
        if size_bytes > self._settings.max_body_bytes:
            raise TooLarge(
                f"The body is over the limit of {self._settings.max_body_bytes:,} bytes. "
                "Send fewer rows, or send them as a file, which is smaller than JSON."
            )

    def _check_room(self, size_bytes: int) -> None:
        share = LARGE_SHARE if size_bytes > self._settings.small_body_bytes else 1
        # A body that is alone always fits: trying again would not help it.
        if self.held_bytes > max(share * self._settings.max_upload_bytes, size_bytes):
            raise Busy("The service is receiving as much as it can hold. Try again shortly.")

    @asynccontextmanager
    async def _in_time(self) -> AsyncIterator[None]:
        limit_s = self._settings.upload_timeout_s
        try:
            async with asyncio.timeout(limit_s):
                yield
        except TimeoutError:
            detail = f"The body did not arrive within {limit_s:g} s. Send it again, or send less."
            raise HTTPException(408, detail, {"Connection": "close"}) from None
