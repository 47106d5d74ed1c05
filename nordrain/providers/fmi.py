"""FMI's `rrday` as WFS time-value pairs. FMI names a day by its start."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from nordrain.errors import InvalidInput
from nordrain.providers.days import DAY
from nordrain.providers.positions import Position
from nordrain.providers.reading import DRY, TRACE, Reading, read_rows
from nordrain.providers.values import as_moment, as_number

PARAMETER = "rrday"
CODES = {-1.0: DRY, 0.0: TRACE}

_KIND = "FMI's daily observations as time-value pairs"
_GML_ID = "{http://www.opengis.net/gml/3.2}id"


def parse_observations(content: bytes) -> list[Reading]:
    """Read an answer to `fmi::observations::weather::daily::timevaluepair`. It has no heights."""
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError):
        raise InvalidInput(f"This is not {_KIND}: it is not XML, or it is cut short.") from None
    if root.tag.endswith("}ExceptionReport"):
        raise InvalidInput(
            f"FMI reports an error: {' '.join(''.join(root.itertext()).split()):.200}"
        )
    members = root.findall("{*}member/{*}PointTimeSeriesObservation")
    if not root.tag.endswith("}FeatureCollection") or (len(root) and not members):
        raise InvalidInput(f"This is not {_KIND}: it holds no time series.")
    return list(read_rows(members, _parse_member))


def _parse_member(member: Element) -> Iterator[Reading]:
    series = member.find(".//{*}MeasurementTimeseries")
    if series is None or not series.attrib[_GML_ID].endswith(f"-{PARAMETER}"):
        return
    station = str(int(member.findtext(".//{*}identifier", "")))
    lat, lon, *_ = [*member.findtext(".//{*}pos", "").split(), None, None]
    position = Position.of(lat, lon)

    def parse(pair: Element) -> Iterator[Reading]:
        date = as_moment(pair.findtext("{*}time", "").strip()).date() + DAY
        reading, value = Reading(station, date, position=position), pair.findtext("{*}value")
        code = CODES.get(as_number(value))
        yield reading.with_code(code) if code else reading.with_amount(value)

    yield from read_rows(series.iterfind(".//{*}MeasurementTVP"), parse, station)
