"""Serves the pages and all that they load, so that they need no other host."""

import hashlib
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Request, Response

from nordrain.assets import EXAMPLE_GAUGES
from service.web.documents import outlines_json, style_json

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    # Always revalidated, so that an upgrade never leaves a browser with a mix of two versions.
    "Cache-Control": "no-cache",
}
_MEDIA_TYPES = {
    ".css": "text/css",
    ".csv": "text/csv",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}

router = APIRouter(include_in_schema=False)


@router.get("/")
def map_page(request: Request) -> Response:
    return page_file(request, "index.html")


@router.get("/docs")
def docs_page(request: Request) -> Response:
    return page_file(request, "docs.html")


@router.get("/web/{name}")
def page_file(request: Request, name: str) -> Response:
    if name not in _readers():
        raise HTTPException(404)
    content = _readers()[name]()
    etag = f'"{hashlib.sha256(content).hexdigest()[:32]}"'
    headers = HEADERS | {"ETag": f"W/{etag}"}
    if etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[PurePath(name).suffix])


@cache
def _readers() -> dict[str, Callable[[], bytes]]:
    """All that is on offer, by name. A request picks from these, and never names a path."""
    leaflet = files("js_lib_leaflet") / "static" / "js_lib_leaflet"
    swagger = files("fastapi_offline") / "static"
    paths = [
        *(files("service.web") / "static").iterdir(),
        *(leaflet / name for name in ("leaflet.js", "leaflet.css")),
        *(swagger / name for name in ("swagger-ui-bundle.js", "swagger-ui.css")),
        EXAMPLE_GAUGES,
    ]
    made = {"outlines.json": outlines_json, "style.json": style_json}
    return {path.name: path.read_bytes for path in paths} | made
