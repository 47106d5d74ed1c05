"""Lets a refusal reach a client that is still sending."""

import asyncio
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

LINGER_S = 10


class LingeringMiddleware:
    """Sends an early error at once, then discards the rest of the body before it ends the reply.

    Some clients, such as urllib, read nothing until they have sent everything. If the server
    closed first, they would see a reset connection in place of the 413.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread, refused = True, False

        async def receive_and_note() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def send_and_linger(message: Message) -> None:
            nonlocal refused
            refused = refused or message.get("status", 0) >= 400
            is_last = message["type"] == "http.response.body" and not message.get("more_body")
            if not (refused and unread and is_last):
                await send(message)
                return
            await send({**message, "more_body": True})
            with suppress(TimeoutError):
                async with asyncio.timeout(LINGER_S):
                    while unread:
                        await receive_and_note()
            await send({"type": "http.response.body"})

        await self.app(scope, receive_and_note, send_and_linger)
