"""The three ways to send tables: JSON, a file as the body, or an upload."""

import codecs
import re
from typing import Any

from pydantic_core import from_json
from python_multipart.multipart import parse_options_header

from nordrain.errors import InvalidInput, invalid
from nordrain.gauges.workbooks import ZIP_START
from nordrain.limits import Limits
from service.api.calls import Call
from service.api.multipart import is_upload, read_upload
from service.api.schemas import PointsQuery
from service.api.uploads import Message
from service.choices import Choices, explained, read_text
from service.prediction import GaugeFiles, Tables

_JSON_START = re.compile(rb"\s*(\[\s*)?\{")
# Keys at the top of SMHI's JSON and of Frost's.
_DOWNLOAD_KEYS = {"parameter", "data"}


def parse(message: Message, call: Call, limits: Limits) -> tuple[Tables, Choices]:
    """Return the tables and the choices of the body and the query together."""
    query = read_text(call.query, message.query)
    if not message.body and query.day is None:
        raise InvalidInput("The body is empty. Send JSON or a gauge file, or name a stored day.")
    given = _read_body(message, call, limits) if message.body else {}
    asked = {name: getattr(query, name) for name in query.model_fields_set}
    if isinstance(query, PointsQuery) and (points := query.points()):
        asked["points"] = points
    for name, value in asked.items():
        if given.get(name) is not None:
            raise invalid(name, "is in both the body and the query. Give it once.")
        given[name] = value
    tables = {name: given.get(name) for name in call.tables}
    chosen = {name: given[name] for name in call.choices.model_fields if name in given}
    return Tables(**tables), call.choices(**chosen)


def _read_body(message: Message, call: Call, limits: Limits) -> dict[str, Any]:
    if is_upload(message):
        return read_upload(message, call.tables)
    body, (media_type, _) = message.body, parse_options_header(message.content_type)
    # curl labels both JSON and files as a form, unless it is told otherwise.
    text = body.removeprefix(codecs.BOM_UTF8)
    if media_type.endswith(b"json") or _JSON_START.match(text):
        return _read_json(text, call, limits)
    if b"\n" not in body and b"\r" not in body and not text.startswith((b"<", ZIP_START)):
        raise InvalidInput(
            "The body is one line, and not JSON. A gauge file needs a header and rows. "
            "With curl, send it by --data-binary @FILE: -d strips the line ends."
        )
    return {"observations": GaugeFiles([body])}


def _read_json(text: bytes, call: Call, limits: Limits) -> dict[str, Any]:
    """Read a request, or a file that is itself JSON: polygons, or a provider's download."""
    takes_areas = call.places == "areas"
    if takes_areas:
        limits.admit_area_brackets(text.count(b"["))  # braces may be rows of the other tables
    document = _parse_json(text)
    if takes_areas and _is_geojson(document, call):
        return {"areas": document}
    if not isinstance(document, dict):
        raise InvalidInput('The body must be one JSON object, such as {"observations": [...]}.')
    if document.keys().isdisjoint(call.body.model_fields) and document.keys() & _DOWNLOAD_KEYS:
        return {"observations": GaugeFiles([text])}
    with explained(call.body):
        request = call.body.model_validate(document, strict=True)
    return {name: getattr(request, name) for name in request.model_fields_set}


def _is_geojson(document: Any, call: Call) -> bool:
    """A file's other members are its own, whatever their names: an answer's GeoJSON has `seed`."""
    match document:
        case {"type": _}:
            return document.keys().isdisjoint(call.tables)
        case [{"type": _}, *_]:
            return True
    return False


def _parse_json(text: bytes) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        if "recursion limit" in str(error):
            cure = "Rows are flat objects, and no polygon needs more than a dozen levels."
            raise InvalidInput(f"The body's JSON is nested too deeply. {cure}") from None
        raise InvalidInput(f"The body must be one JSON object, but is broken: {error}.") from None
