"""The three ways to send tables: JSON, a gauge file as the body, or an upload."""

import codecs
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TypeVar

from python_multipart import FormParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, parse_options_header

from nordrain.errors import InvalidInput
from service.api.schemas import GridBody, PointsBody, PointsQuery
from service.choices import Choices, GridChoices, explained, invalid, read_text
from service.prediction import Table, Tables

TABLE_NAMES = [table.name for table in fields(Tables)]
_JSON_START = re.compile(rb"\s*(\[\s*)?\{")

Chosen = TypeVar("Chosen", bound=Choices)


@dataclass(frozen=True)
class Message:
    """A request's content, received in full and not yet parsed."""

    body: bytes
    content_type: str
    query: Sequence[tuple[str, str]]


def parse_grid(message: Message) -> tuple[Tables, GridChoices]:
    tables, choices = _parse(message, GridBody, GridChoices, read_text(GridChoices, message.query))
    return Tables(**tables), choices


def parse_points(message: Message) -> tuple[Tables, Choices]:
    query = read_text(PointsQuery, message.query)
    tables, choices = _parse(message, PointsBody, Choices, query)
    if points := query.points():
        if "points" in tables:
            raise invalid("points", "are in both the body and the query. Give them once.")
        tables["points"] = points
    return Tables(**tables), choices


def _parse(
    message: Message, body_model: type[Choices], choices_model: type[Chosen], query: Choices
) -> tuple[dict[str, Table], Chosen]:
    """Return the body's tables, and the choices of the body and the query together."""
    given = _read_body(message, body_model)
    for name in query.model_fields_set:
        if name in given:
            raise invalid(name, "is in both the body and the query. Give it once.")
        given[name] = getattr(query, name)
    tables = {name: given[name] for name in TABLE_NAMES if given.get(name) is not None}
    chosen = {name: given[name] for name in choices_model.model_fields if name in given}
    return tables, choices_model(**chosen)


def _read_body(message: Message, model: type[Choices]) -> dict:
    if not message.body:
        raise InvalidInput("The body is empty. Send JSON or a gauge file.")
    media_type, parameters = parse_options_header(message.content_type)
    if media_type == b"multipart/form-data":
        accepted = [name for name in TABLE_NAMES if name in model.model_fields]
        return _read_upload(message.body, parameters.get(b"boundary"), accepted)
    # curl labels both JSON and files as a form, unless it is told otherwise.
    text = message.body.removeprefix(codecs.BOM_UTF8)
    if media_type.endswith(b"json") or _JSON_START.match(text):
        with explained(model):
            body = model.model_validate_json(text, strict=True)
        return {name: getattr(body, name) for name in body.model_fields_set}
    if b"\n" not in message.body and b"\r" not in message.body:
        raise InvalidInput(
            "The body is one line, and not JSON. A gauge file needs a header and rows. "
            "With curl, send it by --data-binary @FILE: -d strips the line ends."
        )
    return {"observations": message.body}


def _read_upload(body: bytes, boundary: bytes | None, accepted: list[str]) -> dict[str, bytes]:
    parts: dict[str, bytes] = {}
    ends: list[bool] = []

    def keep(part: Field | File) -> None:
        name = (part.field_name or b"").decode(errors="replace")[:80]
        name = "observations" if name == "file" else name
        if name not in accepted:
            cure = f"Name the parts {', '.join(accepted)}, and put options in the query."
            raise invalid(name, f"is not a part that this call takes. {cure}")
        if name in parts:
            raise invalid(name, "is uploaded twice. Send one file of each kind.")
        if isinstance(part, File):
            part.file_object.seek(0)
            parts[name] = part.file_object.read()
        else:
            parts[name] = part.value or b""

    broken = InvalidInput("The upload is cut short, or is not multipart/form-data. Send it again.")
    try:
        # By default the parser spools large files to disk, where observations must never go.
        config = {"MAX_MEMORY_FILE_SIZE": sys.maxsize}
        parser = FormParser(
            "multipart/form-data", keep, keep, lambda: ends.append(True), boundary, config=config
        )
        parser.write(body)
    except FormParserError:
        raise broken from None
    if not ends:
        raise broken
    return parts
