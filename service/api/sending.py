"""Bounds the memory and the files that slow readers hold."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.api.lanes import Busy
from service.settings import Settings

PIECE_BYTES = 2**20


class _Stalled(Exception):
    """The client has stopped reading."""


class SendingMiddleware:
    """Sends a large answer in pieces, as the client takes them, and counts it until it has gone.

    Handed over whole, it would wait in the server's buffer, uncounted and for as long as the client
    liked.
    """

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self._settings = app, settings
        self._held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start: list[Message] = []

        async def send_in_time(message: Message) -> None:
            try:
                async with asyncio.timeout(self._settings.send_timeout_s):
                    await send(message)
            except TimeoutError:
                raise _Stalled from None

        async def send_bounded(message: Message) -> None:
            if message["type"] == "http.response.start":
                start.append(message)  # kept back, since the body may yet be refused
            elif start and len(message.get("body", b"")) > PIECE_BYTES:
                await self._send_large(start.pop(), message, send_in_time)
            else:
                if start:
                    await send(start.pop())
                await send_in_time(message)

        try:
            await self.app(scope, receive, send_bounded)
        except* _Stalled:
            pass  # the server closes a reply that is left unfinished

    async def _send_large(self, start: Message, message: Message, send: Send) -> None:
        body = memoryview(message["body"])
        # An answer that is alone always fits: trying again would not help it.
        if self._held_bytes and self._held_bytes + len(body) > self._settings.max_unsent_bytes:
            raise Busy("The service has as many answers waiting as it can hold. Try again shortly.")
        self._held_bytes += len(body)
        try:
            await send(start)
            for at in range(0, len(body), PIECE_BYTES):
                end = at + PIECE_BYTES
                more = end < len(body) or message.get("more_body", False)
                await send({**message, "body": body[at:end], "more_body": more})
        finally:
            self._held_bytes -= len(body)
