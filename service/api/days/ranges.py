"""Parts of a file by `Range`. Without them, GDAL and QGIS refuse to open a GeoTIFF by its URL."""

import re

from fastapi import HTTPException, Request, Response

from nordrain.formats import Content

_ONE_RANGE = re.compile(r"bytes=(\d{1,18})-(\d{0,18})", re.ASCII)


def in_ranges(
    request: Request, content: Content, headers: dict[str, str], media_type: str
) -> Response:
    """Reply with the part asked for. To any other kind of range, the whole file is a fit reply."""
    headers, size = headers | {"Accept-Ranges": "bytes"}, len(content)
    asked = _ONE_RANGE.fullmatch(request.headers.get("range", ""))
    # Our ETags are weak, so none can meet an If-Range.
    if not asked or "if-range" in request.headers:
        return Response(content, headers=headers, media_type=media_type)
    first, last = int(asked[1]), min(int(asked[2] or size), size - 1)
    if first > last:
        detail = f"The range holds none of the file's {size:,} bytes."
        raise HTTPException(416, detail, {"Content-Range": f"bytes */{size}"})
    headers["Content-Range"] = f"bytes {first}-{last}/{size}"
    return Response(memoryview(content)[first : last + 1], 206, headers, media_type)
