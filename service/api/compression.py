"""Gzip. An answer's is part of its work, so that the lanes bound it and the cache keeps it."""

from dataclasses import dataclass

from fastapi import Request
from isal import igzip
from starlette.datastructures import Headers
from starlette.middleware.gzip import (
    DEFAULT_EXCLUDED_CONTENT_TYPES,
    GZipMiddleware,
    IdentityResponder,
)
from starlette.types import ASGIApp, Receive, Scope, Send

from nordrain.formats import FORMATS, Content, Format
from service.api.negotiation import accepts_gzip
from service.hindcasts.formats import DOWNLOADS

LEVEL = 1
# Floats gain little from gzip, and a Nordic grid would wait half a second for it.
_NOT_GZIPPED = (
    *DEFAULT_EXCLUDED_CONTENT_TYPES,
    FORMATS["netcdf"].media_type,
    DOWNLOADS["parquet"].media_type,
    "image/tiff",
)


@dataclass(frozen=True)
class Encoding:
    gzipped: bool

    @classmethod
    def of(cls, request: Request, format: Format) -> "Encoding":
        return cls(format.is_text and accepts_gzip(request.headers))

    @property
    def headers(self) -> dict[str, str]:
        if self.gzipped:
            return {"Content-Encoding": "gzip", "Vary": "Accept, Accept-Encoding"}
        return {"Vary": "Accept"}

    def encode(self, content: Content) -> Content:
        # zlib would take longer than making the text did.
        return igzip.compress(content, LEVEL, mtime=0) if self.gzipped else content

    def key(self, answer_key: str) -> str:
        """The place in the cache."""
        return f"{answer_key}.gz" if self.gzipped else answer_key


class CompressingMiddleware:
    """For what is small or streamed. Starlette's alone would take `gzip;q=0` for a yes."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._gzip = GZipMiddleware(app, compresslevel=LEVEL, exclude_content_types=_NOT_GZIPPED)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or accepts_gzip(Headers(scope=scope)):
            await self._gzip(scope, receive, send)
        else:  # only adds Vary
            least_bytes = self._gzip.minimum_size
            plain = IdentityResponder(self.app, least_bytes, exclude_content_types=_NOT_GZIPPED)
            await plain(scope, receive, send)
