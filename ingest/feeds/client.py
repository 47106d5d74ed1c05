"""Asking a provider politely: few tries, growing waits, and the pauses that it asks for."""

import asyncio
import random
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import TypeVar

import httpx

from ingest.retry_after import retry_after_s
from nordrain.errors import InvalidInput, NordrainError

Item = TypeVar("Item")

MAX_ANSWER_MB = 64
"""The longest series of one SMHI station is about 3 MB, and a week of DMI's hours about 12."""
WORTH_RETRYING = frozenset({408, 429, 500, 502, 503, 504})


@dataclass(frozen=True)
class Patience:
    """How hard to press each source, and how long to wait for it."""

    connections: int = 4
    tries: int = 3
    backoff_s: float = 1
    """The wait before the second try. It doubles for each later one."""
    timeout_s: float = 30
    """The longest silence within one request."""
    longest_pause_s: float = 120
    """A source that asks for a longer pause is left alone for the rest of the run."""
    failures_in_a_row: int = 8
    """After this many parts have failed one after another, the source counts as down."""
    deadline_s: float = 1800
    deadline_per_day_s: float = 5
    """Added to the deadline for each day of the range."""


class FeedError(NordrainError):
    """A request failed. Providers can echo a key, so the message quotes no error page."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class SourceDown(FeedError):
    """No other request to this source would fare better."""


class _Passing(FeedError):
    """The same request may yet succeed."""


def open_connections(patience: Patience) -> httpx.AsyncClient:
    agent = f"nordrain/{version('nordrain')} (daily rain analysis)"
    return httpx.AsyncClient(
        headers={"User-Agent": agent}, timeout=patience.timeout_s, follow_redirects=True
    )


class Client:
    """Requests to one source. A pause that it asks for holds for all of them."""

    def __init__(self, http: httpx.AsyncClient, patience: Patience) -> None:
        self._http = http
        self._patience = patience
        self._resume_at = 0.0

    async def get(
        self,
        url: str,
        parse: Callable[[bytes], list[Item]],
        *,
        query: Mapping[str, str | int] | None = None,
        auth: tuple[str, str] | None = None,
        no_data: Collection[int] = (),
    ) -> list[Item]:
        """Fetch and parse an answer. A status in `no_data` gives an empty list."""
        tries = 1
        while True:
            try:
                return parse(await self._download(url, query, auth))
            except (_Passing, InvalidInput) as error:
                if tries >= self._patience.tries:
                    raise FeedError(str(error)) from None
            except FeedError as error:
                if error.status in no_data:
                    return []
                raise
            wait_s = self._patience.backoff_s * 2 ** (tries - 1)
            await asyncio.sleep(wait_s * random.uniform(1, 1.5))
            tries += 1

    async def _download(
        self, url: str, query: Mapping[str, str | int] | None, auth: tuple[str, str] | None
    ) -> bytes:
        while (pause_s := self._resume_at - time.monotonic()) > 0:
            await asyncio.sleep(pause_s)
        try:
            async with self._http.stream("GET", url, params=query, auth=auth) as response:
                self._check(response)
                content = bytearray()
                async for piece in response.aiter_bytes():
                    content += piece
                    if len(content) > MAX_ANSWER_MB * 1e6:
                        raise FeedError(f"The answer is over {MAX_ANSWER_MB} MB.")
                return bytes(content)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):
            raise SourceDown("Its address is not an http or https URL. Correct it.") from None
        except httpx.TimeoutException:
            raise _Passing(f"It was silent for {self._patience.timeout_s:g} s.") from None
        except httpx.ConnectError as error:
            raise _Passing(f"It cannot be reached ({error}).") from None
        except (httpx.HTTPError, OSError) as error:
            raise _Passing(f"The answer broke off ({type(error).__name__}).") from None

    def _check(self, response: httpx.Response) -> None:
        if response.is_success:
            return
        status = response.status_code
        message = f"It answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip() + "."
        if status not in WORTH_RETRYING:
            raise FeedError(message, status)
        pause_s = retry_after_s(response.headers.get("Retry-After", ""))
        if pause_s > self._patience.longest_pause_s:
            raise SourceDown(f"{message} It asks not to be called for {pause_s:,.0f} s.")
        self._resume_at = max(self._resume_at, time.monotonic() + pause_s)
        raise _Passing(message, status)
