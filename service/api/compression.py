"""Gzip as part of an answer's work, so that the lanes bound it and the cache keeps its result."""

import gzip
from dataclasses import dataclass

from fastapi import Request

from nordrain.formats import Format

LEVEL = 1
"""The fastest."""


@dataclass(frozen=True)
class Encoding:
    gzipped: bool

    @classmethod
    def of(cls, request: Request, format: Format) -> "Encoding":
        # Floats gain little from gzip, and a Nordic grid would wait half a second for it.
        return cls(format.is_text and "gzip" in request.headers.get("accept-encoding", ""))

    @property
    def headers(self) -> dict[str, str]:
        if self.gzipped:
            return {"Content-Encoding": "gzip", "Vary": "Accept, Accept-Encoding"}
        return {"Vary": "Accept"}

    def encode(self, content: bytes) -> bytes:
        return gzip.compress(content, LEVEL, mtime=0) if self.gzipped else content

    def key(self, answer_key: str) -> str:
        """The place in the cache."""
        return f"{answer_key}.gz" if self.gzipped else answer_key
