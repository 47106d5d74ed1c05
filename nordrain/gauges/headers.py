"""Which column holds which field."""

import re
from collections.abc import Sequence
from dataclasses import replace

from nordrain.errors import Fault, InvalidInput
from nordrain.gauges.spellings import LABEL_HEADERS, SPELLINGS, words_of
from nordrain.gauges.table import AMOUNT, BACKGROUND, ELEVATION, Schema, show

MAX_HEADERS_SHOWN = 12

_FMI_HEADERS = (
    {"havaintoasema", "vuosi", "kuukausi"},
    {"observationsstation", "år", "månad"},
    {"observation station", "year", "month"},
)
_OLDER_FMI_HEADERS = ({"vuosi", "kk", "pv", "aikavyöhyke"}, {"year", "m", "d", "time zone"})
_TENTHS = re.compile(r"(0[.,]1|1/10) ?mm")
_STARTS_AS_NUMBER = re.compile(r"[-+<]?[\d.,]")


def is_from_fmi(headers: Sequence[str]) -> bool:
    """Tell the header that FMI's website writes, now or in its older layout."""
    names = {header.casefold() for header in headers}
    has_brackets = any(name.endswith("]") for name in names)  # round its units
    return any(map(names.issuperset, _OLDER_FMI_HEADERS + (_FMI_HEADERS if has_brackets else ())))


def find_columns(headers: Sequence[str], schema: Schema) -> dict[str, int]:
    """Return the position of each field's column. Raise rather than choose between rivals."""
    if AMOUNT in schema.required and is_from_fmi(headers):
        raise InvalidInput(
            "The table is from FMI's website, which names a day by its start and writes -1 for "
            "dry. Give the file itself, as CSV or .xlsx; in Python, to read_downloads."
        )
    words = [words_of(header) for header in headers]
    word_sets = [set(header_words) for header_words in words]

    def find(*fields: str) -> dict[str, int]:
        found = {
            field: _find_label(field, words)
            if field in LABEL_HEADERS
            else _find(field, schema, headers, word_sets)
            for field in fields
        }
        return {field: position for field, position in found.items() if position is not None}

    columns = find(*schema.fields)
    if "date" in schema.fields:
        # A time of day tells hourly rows from repeated ones.
        columns |= find("time") if "date" in columns else find("time", "year", "month", "day")
    if absent := [field for field in schema.required if field not in (*columns, *schema.may_lack)]:
        raise no_columns(absent, headers, schema)
    return columns


def no_columns(absent: Sequence[str], headers: Sequence[str], schema: Schema) -> InvalidInput:
    seen = ", ".join(show(header) for header in headers[:MAX_HEADERS_SHOWN]) or "none"
    message = (
        f"No column for {' or '.join(absent)} in the {schema.name} (found: {seen}). "
        f"Give one table, with columns named {', '.join(schema.required)}."
    )
    if "lat" in absent:
        message += " Positions are in degrees (WGS 84), not in UTM, SWEREF 99 or TM35FIN."
    return InvalidInput(message, [Fault(message, field) for field in absent])


def _find_label(field: str, words: Sequence[list[str]]) -> int | None:
    joined = ["".join(header_words) for header_words in words]
    return next((joined.index(name) for name in LABEL_HEADERS[field] if name in joined), None)


def _find(
    field: str, schema: Schema, headers: Sequence[str], word_sets: Sequence[set[str]]
) -> int | None:
    spelling = SPELLINGS[field]
    if (schema.name, field) == ("background", AMOUNT):
        # Else a table of readings and forecasts would give its readings as the forecast.
        spelling = replace(spelling, names=spelling.names | SPELLINGS[BACKGROUND].names)
    found = [index for index, words in enumerate(word_sets) if spelling.fits(words)]
    found = [index for index in found if not spelling.is_loose(word_sets[index])] or found
    if len(found) > 1:
        message = (
            f"Both {show(headers[found[0]])} and {show(headers[found[1]])} could be the column "
            f"for {field}. Remove or rename the one that should not be used."
        )
        raise InvalidInput(message, [Fault(message, field)])
    if found:
        return found[0]
    for header, words in zip(headers, word_sets, strict=True):
        if spelling.has_other_unit(words):
            raise _wrong_unit(header, field)
    return None


def _wrong_unit(header: str, field: str) -> InvalidInput:
    message = (
        f"The column {show(header)} is not in {SPELLINGS[field].unit}. "
        f"Convert its values and name it {field}."
    )
    return InvalidInput(message, [Fault(message, field)])


def _units(cells: Sequence[str], positions: dict[str, int]) -> dict[str, str]:
    """Return the cells of a row that stand under a measured field."""
    return {
        field: cells[position]
        for field, position in positions.items()
        if field in ("lat", "lon", AMOUNT, ELEVATION) and position < len(cells)
    }


def is_units_row(cells: Sequence[str], positions: dict[str, int]) -> bool:
    """Tell whether the row under the header continues it with units, as loggers write them."""
    units = _units(cells, positions)
    if any(character.isdigit() for character in units.get("lat", "") + units.get("lon", "")):
        return False
    return any(_is_unit(unit, field) for field, unit in units.items())


def _is_unit(cell: str, field: str) -> bool:
    if _STARTS_AS_NUMBER.match(cell):
        return bool(_TENTHS.fullmatch(cell))
    words = set(words_of(cell))
    return bool(words) and words <= SPELLINGS[field].qualifiers | SPELLINGS[field].other_units


def check_units(headers: Sequence[str], cells: Sequence[str], positions: dict[str, int]) -> None:
    for field, unit in _units(cells, positions).items():
        if SPELLINGS[field].other_units.intersection(words_of(unit)):
            raise _wrong_unit(f"{headers[positions[field]]} ({unit})", field)
