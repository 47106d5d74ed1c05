"""Headers as people spell them, in English, Norwegian, Swedish, Danish and Finnish."""

import re
import unicodedata
from dataclasses import dataclass

from nordrain.gauges.table import AMOUNT, BACKGROUND, ELEVATION

# Width, length and height may be the gauge's own, and "last rain" may be a date.
_LOOSE_WORDS = (
    "leveys bredde pituus lengde long height hoyde hojd hojde korkeus amount last siste senaste"
)
_LOOSE = frozenset(_LOOSE_WORDS.split())


@dataclass(frozen=True)
class Spelling:
    """A header names a field if it has one of its `names`, and otherwise only `qualifiers`."""

    names: frozenset[str]
    qualifiers: frozenset[str]
    unit: str
    other_units: frozenset[str]

    def fits(self, words: set[str]) -> bool:
        return bool(words & self.names) and words <= self.names | self.qualifiers

    def is_loose(self, words: set[str]) -> bool:
        """Tell a header that may well mean something else, with no unit or period to settle it."""
        return bool(words & _LOOSE) and words <= self.names | _LOOSE | {"m", "1"}

    def has_other_unit(self, words: set[str]) -> bool:
        return bool(words & self.other_units) and self.fits(words - self.other_units)


def _spelling(names: str, qualifiers: str = "", unit: str = "", other_units: str = "") -> Spelling:
    # pandas renames a repeated header to "name.1", which must still count as a rival.
    common = "station gauge site obs observed observation 1"
    return Spelling(
        frozenset(names.split()),
        frozenset(f"{qualifiers} {common}".split()),
        unit,
        frozenset(other_units.split()),
    )


_DEGREES = (
    "deg degree degrees dec decimal dd grader decimalgrader desimalgrader astetta "
    "desimaaliasteita wgs84 wgs 84 etrs89 euref89"
)
_VALIDITY = "valid date gyldig dato giltig datum utc"
_NOT_DEGREES = "rad radians dms dm utm m km"

# Words are in the form that `words_of` gives: lower case, without accents.
SPELLINGS = {
    "lat": _spelling(
        "lat latitude latitud latitudi breddegrad breddgrad bredde leveys leveysaste leveyspiiri",
        f"{_DEGREES} n north nord",
        "decimal degrees",
        f"{_NOT_DEGREES} s south",
    ),
    "lon": _spelling(
        "lon lng long longitude longitud longitudi lengdegrad langdgrad laengdegrad lengde pituus "
        "pituusaste pituuspiiri",
        f"{_DEGREES} e east ost",
        "decimal degrees east",
        f"{_NOT_DEGREES} w west",
    ),
    AMOUNT: _spelling(
        "precipitation precip prcp prec rain rainfall rr rr24 rrday amount nedbor nedboer "
        "nedbormengde nedborsmengde nedborsum nedborhoyde dognnedbor nederbord nederbordsmangd "
        "dygnsnederbord regn regnmengde regnmangd sademaara sade sadesumma sadanta vuorokausisade",
        "mm millimeter millimeters millimetre millimetres sum summa total daily day per d 1d p1d "
        "24h 24 last measured dogn siste malt dygn dygnet senaste uppmatt vrk vuorokauden mitattu",
        "millimetres a day",
        "in inch inches tum tommer cm m 0 01 10 tenth tenths h hr hour hourly s 1h 3h 6h 12h "
        "48h 72h week weekly month monthly year annual t time timer tim timme tunnin uke vecka "
        "mnd maned manad kk kuukauden ar vuosi",
    ),
    BACKGROUND: _spelling("background", "mm"),
    ELEVATION: _spelling(
        "elevation elev altitude alt height masl moh hoh hoyde hojd hojde korkeus",
        "m meter meters metre metres asl amsl msl a s l o h above sea level over havet mpy "
        "merenpinnasta",
        "metres",
        "ft feet foot km cm dm",
    ),
    "date": _spelling(
        "date dato datum paivamaara paivays pvm obsdate maledato observasjonsdato matdatum "
        "observationsdatum havaintopaiva mittauspaiva",
        "day utc end valid yyyy mm dd iso",
    ),
    "year": _spelling("year ar aar vuosi"),
    "month": _spelling("month mnd maned manad kuukausi kk"),
    "day": _spelling("day dag paiva pv", "utc end valid yyyy mm dd iso"),
    "time": _spelling(
        "time datetime timestamp referencetime validtime hour tid tidspunkt tidpunkt klokkeslett "
        "klockslag kl aika kellonaika klo",
        # SMHI's "Till Datum Tid" is the end of the day.
        "utc end valid reference date local lokal paikallinen norsk normaltid norwegian mean till "
        "datum",
    ),
    "valid_from": _spelling("from validfrom start fra fran alkaen", _VALIDITY),
    "valid_to": _spelling("to validto until end til till slutt slut asti", _VALIDITY),
}
# Several of these may stand side by side, so the first one found is taken.
_NAME_HEADERS = (
    "name stationname observationstation navn stasjonsnavn malestasjon namn stationsnamn "
    "matstation observationsstation nimi havaintoasema mittauspaikka"
)
_ID_HEADERS = (
    "id stationid gaugeid siteid pointid stid sid stnr stasjonsnummer stasjonsid stationsnummer "
    f"stationsid stationnumber fmisid wmo station stasjon asema gauge site {_NAME_HEADERS} "
    "place sted plats ort paikka"
)
_GAUGE_EVENTS = (
    "installed installation install established opened since commissioned mounted calibrated "
    "calibration serviced installert installerad installeret installasjonsdato installationsdatum "
    "installationsdato montert monterad etablert etablerad opprettet oprettet siden sedan "
    "kalibrert kalibrerad kalibreret asennettu asennuspaiva perustettu kalibroitu"
)
OF_THE_GAUGE = frozenset(_GAUGE_EVENTS.split())
"""A date under one of these words belongs to the gauge, and not to its reading."""
LABEL_HEADERS = {"id": _ID_HEADERS.split(), "name": _NAME_HEADERS.split()}


def words_of(header: str) -> list[str]:
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", header).casefold()
    text = re.sub(r'\("\)|\u2033', " inches ", text)
    text = unicodedata.normalize("NFKD", text.replace("ø", "o").replace("æ", "ae"))
    text = text.encode("ascii", "ignore").decode()
    text = re.sub(r"(?<=\d)[ _]?(h|hr|hours?)(?![a-z])", "h", text)
    text = re.sub(r"(?<![a-z])in?[ _](?=mm|m\b|milli|met|deg|dec)", "", text)  # "rain in mm"
    return re.findall(r"[a-z0-9]+", text)


def field_named(header: str) -> str | None:
    """Return the field that a header stands for, if any."""
    words = words_of(header)
    if "".join(words) in LABEL_HEADERS["id"]:
        return "id"
    return next((field for field, known in SPELLINGS.items() if known.fits(set(words))), None)
