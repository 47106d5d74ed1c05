"""Which column holds which field, from headers as people spell them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from nordrain.errors import Fault, InvalidInput
from nordrain.gauges.table import AMOUNT, BACKGROUND, ELEVATION, Schema, show

MAX_HEADERS_SHOWN = 12


@dataclass(frozen=True)
class Spelling:
    """A header names a field if it has one of its `names`, and otherwise only `qualifiers`."""

    names: frozenset[str]
    qualifiers: frozenset[str]
    unit: str
    other_units: frozenset[str]

    def fits(self, words: set[str]) -> bool:
        return bool(words & self.names) and words <= self.names | self.qualifiers

    def has_other_unit(self, words: set[str]) -> bool:
        return bool(words & self.other_units) and self.fits(words - self.other_units)


def _spelling(names: str, qualifiers: str, unit: str = "", other_units: str = "") -> Spelling:
    # pandas renames a repeated header to "name.1", which must still count as a rival.
    common = "station gauge site obs observed observation 1"
    return Spelling(
        frozenset(names.split()),
        frozenset(f"{qualifiers} {common}".split()),
        unit,
        frozenset(other_units.split()),
    )


_DEGREES = "deg degree degrees dec decimal dd grader decimalgrader desimalgrader wgs84 wgs 84"
_VALIDITY = "valid date gyldig dato giltig datum utc"
_NOT_DEGREES = "rad radians dms dm utm m km"

# Words are in the form that `_words` gives: lower case, without accents.
SPELLINGS = {
    "lat": _spelling(
        "lat latitude latitud breddegrad breddgrad bredde leveysaste leveyspiiri",
        f"{_DEGREES} n north",
        "decimal degrees",
        f"{_NOT_DEGREES} s south",
    ),
    "lon": _spelling(
        "lon lng long longitude longitud lengdegrad langdgrad laengdegrad lengde pituusaste "
        "pituuspiiri",
        f"{_DEGREES} e east",
        "decimal degrees east",
        f"{_NOT_DEGREES} w west",
    ),
    AMOUNT: _spelling(
        "precipitation precip prcp prec rain rainfall rr rr24 rrday amount nedbor nedboer "
        "nedbormengde dognnedbor nederbord nederbordsmangd dygnsnederbord regn sademaara sade "
        "sadesumma",
        "mm millimeter millimeters millimetre millimetres sum total daily day per d 1d p1d 24h "
        "24 dogn dygn vrk",
        "millimetres a day",
        "in inch inches tum tommer cm m 0 01 10 tenth tenths h hr hour hourly s 1h 3h 6h 12h "
        "48h 72h week weekly month monthly year annual t timer tim mnd maned manad kk ar vuosi",
    ),
    BACKGROUND: _spelling("background", "mm"),
    ELEVATION: _spelling(
        "elevation elev altitude alt height masl moh hoh hoyde hojd hojde korkeus",
        "m meter meters metre metres asl amsl msl a s l o h above sea level over havet mpy",
        "metres",
        "ft feet foot km cm dm",
    ),
    "date": _spelling(
        "date day dato datum dag paiva paivamaara pvm obsdate", "utc end valid yyyy mm dd iso"
    ),
    "time": _spelling(
        "time datetime timestamp referencetime validtime hour tid tidspunkt tidpunkt aika klo",
        # SMHI's "Till Datum Tid" is the end of the day.
        "utc end valid reference date local norsk normaltid norwegian mean till datum",
    ),
    "valid_from": _spelling("from validfrom start fra fran alkaen", _VALIDITY),
    "valid_to": _spelling("to validto until end til till slutt slut asti", _VALIDITY),
}
# Several of these may stand side by side, so the first one found is taken.
_NAME_HEADERS = "name stationname navn stasjonsnavn namn stationsnamn nimi havaintoasema"
_ID_HEADERS = (
    "id stationid gaugeid siteid pointid stid sid stnr stasjonsnummer stasjonsid stationsnummer "
    f"stationsid stationnumber fmisid wmo station stasjon asema gauge site {_NAME_HEADERS}"
)
LABEL_HEADERS = {"id": _ID_HEADERS.split(), "name": _NAME_HEADERS.split()}


def _words(header: str) -> list[str]:
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", header).casefold()
    text = re.sub(r'\("\)|\u2033', " inches ", text)
    text = unicodedata.normalize("NFKD", text.replace("ø", "o").replace("æ", "ae"))
    text = text.encode("ascii", "ignore").decode()
    text = re.sub(r"(?<=\d)[ _]?(h|hr|hours?)(?![a-z])", "h", text)
    text = re.sub(r"(?<![a-z])in?[ _](?=mm|m\b|milli|met|deg|dec)", "", text)  # "rain in mm"
    return re.findall(r"[a-z0-9]+", text)


def field_named(header: str) -> str | None:
    """Return the field that a header stands for, if any."""
    words = _words(header)
    if "".join(words) in LABEL_HEADERS["id"]:
        return "id"
    return next((field for field, known in SPELLINGS.items() if known.fits(set(words))), None)


def find_columns(headers: Sequence[str], schema: Schema) -> dict[str, int]:
    """Return the position of each field's column. Raise rather than choose between rivals."""
    words = [_words(header) for header in headers]
    word_sets = [set(header_words) for header_words in words]
    columns = {}
    # A time of day matters wherever a date does: it tells hourly rows from repeated ones.
    for field in (*schema.fields, *(["time"] if "date" in schema.fields else [])):
        if field in LABEL_HEADERS:
            found = _find_label(field, words)
        else:
            found = _find(field, schema, headers, word_sets)
        if found is not None:
            columns[field] = found

    if absent := [field for field in schema.required if field not in (*columns, *schema.may_lack)]:
        raise no_columns(absent, headers, schema)
    return columns


def no_columns(absent: Sequence[str], headers: Sequence[str], schema: Schema) -> InvalidInput:
    seen = ", ".join(show(header) for header in headers[:MAX_HEADERS_SHOWN]) or "none"
    message = (
        f"No column for {' or '.join(absent)} in the {schema.name} (found: {seen}). "
        f"Give one table, with columns named {', '.join(schema.required)}."
    )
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
    return any(
        words <= SPELLINGS[field].qualifiers | SPELLINGS[field].other_units
        for field, unit in units.items()
        if (words := set(_words(unit))) and not unit.isdigit()
    )


def check_units(headers: Sequence[str], cells: Sequence[str], positions: dict[str, int]) -> None:
    for field, unit in _units(cells, positions).items():
        if SPELLINGS[field].other_units.intersection(_words(unit)):
            raise _wrong_unit(f"{headers[positions[field]]} ({unit})", field)
