"""Which format a caller wants, by `f` in the query or else by Accept, and whether in gzip."""

import re
from collections.abc import Mapping

from fastapi import HTTPException, Request
from starlette.datastructures import Headers

from nordrain.errors import invalid
from nordrain.formats import Format

_WEIGHT = re.compile(r";\s*q=(\d*\.?\d+)")


def choose_format(request: Request, offered: Mapping[str, Format]) -> Format:
    """Return the best of the formats on offer. Of equally good ones, the first."""
    if names := request.query_params.getlist("f"):
        if len(names) > 1 or names[0] not in offered:
            raise invalid("f", f"must be one of {', '.join(offered)} for this call.")
        return offered[names[0]]
    weights = _weights(request.headers.get("accept") or "*/*")
    best = max(offered.values(), key=lambda format: _preference(format.media_type, weights))
    if _preference(best.media_type, weights)[0] == 0:
        media_types = ", ".join(format.media_type for format in offered.values())
        raise HTTPException(406, f"This call answers in {media_types}. Accept one, or set f.")
    return best


def accepts_gzip(headers: Headers) -> bool:
    return _weights(headers.get("accept-encoding", "")).get("gzip", 0) > 0


def _weights(accept: str) -> dict[str, float]:
    return {
        entry.partition(";")[0].strip(): float(match[1]) if (match := _WEIGHT.search(entry)) else 1
        for entry in accept.lower().split(",")
    }


def _preference(media_type: str, weights: Mapping[str, float]) -> tuple[float, int]:
    """The weight of the most specific range that matches, and how specific that range is."""
    ranges = (media_type.partition(";")[0], media_type.partition("/")[0] + "/*", "*/*")
    matches = ((weights[name], -rank) for rank, name in enumerate(ranges) if name in weights)
    return next(matches, (0, 0))
