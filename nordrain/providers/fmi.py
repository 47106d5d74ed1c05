"""FMI's `rrday` as WFS time-value pairs or simple features. FMI names a day by its start."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from nordrain.errors import InvalidInput
from nordrain.providers.days import DAY
from nordrain.providers.positions import Position
from nordrain.providers.reading import DRY, TRACE, Reading, read_rows
from nordrain.providers.values import as_moment, as_number

PARAMETER = "rrday"
CODES = {-1.0: DRY, 0.0: TRACE}

_KIND = "FMI's daily observations"
_GML_ID = "{http://www.opengis.net/gml/3.2}id"


def parse_observations(content: bytes) -> list[Reading]:
    """Read an answer to `fmi::observations::weather::daily::timevaluepair` or `::simple`.

    Neither has heights. The simple one has no ids either, so its stations are named by position.
    """
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError):
        raise InvalidInput(f"This is not {_KIND}: it is not XML, or it is cut short.") from None
    if root.tag.endswith("}ExceptionReport"):
        raise InvalidInput(
            f"FMI reports an error: {' '.join(''.join(root.itertext()).split()):.200}"
        )
    series = root.findall("{*}member/{*}PointTimeSeriesObservation")
    features = root.findall("{*}member/{*}BsWfsElement")
    if not root.tag.endswith("}FeatureCollection") or (len(root) and not series + features):
        raise InvalidInput(
            f"This is not {_KIND}: it holds neither time-value pairs nor simple features."
        )
    return [*read_rows(series, _parse_series), *read_rows(features, _parse_feature)]


def _parse_feature(feature: Element) -> Iterator[Reading]:
    if feature.findtext("{*}ParameterName", "").strip().lower() == PARAMETER:
        lat, lon, *_ = feature.findtext(".//{*}pos", "").split()
        time, value = feature.findtext("{*}Time", ""), feature.findtext("{*}ParameterValue")
        yield _reading(f"{lat}N {lon}E", Position.of(lat, lon), time, value)


def _parse_series(member: Element) -> Iterator[Reading]:
    series = member.find(".//{*}MeasurementTimeseries")
    if series is None or not series.attrib[_GML_ID].endswith(f"-{PARAMETER}"):
        return
    station = str(int(member.findtext(".//{*}identifier", "")))
    lat, lon, *_ = [*member.findtext(".//{*}pos", "").split(), None, None]
    position = Position.of(lat, lon)

    def parse(pair: Element) -> Iterator[Reading]:
        yield _reading(station, position, pair.findtext("{*}time", ""), pair.findtext("{*}value"))

    yield from read_rows(series.iterfind(".//{*}MeasurementTVP"), parse, station)


def _reading(station: str, position: Position | None, time: str, value: str | None) -> Reading:
    date = as_moment(time.strip()).date() + DAY
    return with_value(Reading(station, date, position=position), value)


def with_value(reading: Reading, value: str | None) -> Reading:
    code = CODES.get(as_number(value))
    return reading.with_code(code) if code else reading.with_amount(value)
