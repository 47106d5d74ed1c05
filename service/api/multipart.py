"""An upload's parts as tables, without touching the disk."""

import sys
from collections.abc import Callable, Sequence

from python_multipart import FormParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, parse_options_header

from nordrain.errors import InvalidInput, TooLarge, invalid
from nordrain.providers.collecting import MAX_FILES
from service.api.uploads import Message
from service.prediction import GaugeFiles


def is_upload(message: Message) -> bool:
    return parse_options_header(message.content_type)[0] == b"multipart/form-data"


def read_upload(message: Message, accepted: Sequence[str]) -> dict[str, bytes | GaugeFiles]:
    """There may be many parts of observations, and one of each other table."""
    tables: dict[str, bytes | GaugeFiles] = {}
    gauge_files: list[tuple[str, bytes]] = []

    def keep(part: Field | File) -> None:
        name = _text(part.field_name)[:80]
        name = "observations" if name == "file" else name
        if name not in accepted:
            cure = f"Name the parts {', '.join(accepted)}, and put options in the query."
            raise invalid(name, f"is not a part that this call takes. {cure}")
        file_name, content = _name_and_content(part)
        if not file_name and not content:
            return  # how a form sends a file that was not chosen
        if name in tables:
            raise invalid(name, "is uploaded twice. Only observations may be several files.")
        if name != "observations":
            tables[name] = content
        elif len(gauge_files) < MAX_FILES:
            gauge_files.append((file_name, content))
        else:
            raise TooLarge(f"The upload is over the limit of {MAX_FILES:,} files. Join some.")

    _parse(message, keep)
    return tables | ({"observations": GaugeFiles(gauge_files)} if gauge_files else {})


def _parse(message: Message, keep: Callable[[Field | File], None]) -> None:
    boundary = parse_options_header(message.content_type)[1].get(b"boundary")
    ends: list[bool] = []
    broken = InvalidInput("The upload is cut short, or is not multipart/form-data. Send it again.")
    try:
        # By default the parser spools large files to disk, where observations must never go.
        config = {"MAX_MEMORY_FILE_SIZE": sys.maxsize}
        parser = FormParser(
            "multipart/form-data", keep, keep, lambda: ends.append(True), boundary, config=config
        )
        parser.write(message.body)
    except FormParserError:
        raise broken from None
    if not ends:
        raise broken


def _name_and_content(part: Field | File) -> tuple[str, bytes]:
    if isinstance(part, Field):
        return "", part.value or b""
    part.file_object.seek(0)
    return _text(part.file_name), part.file_object.read()


def _text(name: bytes | None) -> str:
    return (name or b"").decode(errors="replace")
