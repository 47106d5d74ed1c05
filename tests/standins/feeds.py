"""SMHI, FMI, DMI and Frost on one loopback server, with made-up gauges and rain for any date.

    with running_feeds() as standin:
        standin.fail("smhi", 503)
        ingest_gauges(data_dir, feeds=standin.feeds, patience=IMPATIENT)

Each provider's labels and codes are written out here, apart from the product's, so that a wrong
shift in one does not hide behind the same shift in the other.
"""

import base64
import datetime as dt
import json
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np

from ingest.feeds import Feeds, Patience

CLIENT_ID = "5ec2e7c1-made-up-client-id"
IMPATIENT = Patience(backoff_s=0.001, timeout_s=20)
DAY, HOUR = dt.timedelta(days=1), dt.timedelta(hours=1)
OPENED = dt.date(2015, 1, 1)
"""Where SMHI's archives start. The other sources answer for any date."""

# Each country's gauges are scattered along a line, from one (lat, lon) to another.
COUNTRIES = {
    "smhi": ((56.4, 13.8), (67.0, 20.5)),
    "fmi": ((60.8, 24.5), (68.0, 27.0)),
    "dmi": ((55.1, 9.2), (56.9, 9.6)),
    "frost": ((58.7, 7.3), (63.4, 10.6)),
}
IDS = {"smhi": "98{:03}", "fmi": "101{:03}", "dmi": "06{:03}", "frost": "SN18{:03}"}


def rain_mm(lat, lon, ordinal):
    """Fronts some hundred kilometres wide, which differ from day to day. About half is dry."""
    waves = [(0.5, 0.2, 1.1), (-0.3, 0.45, 2.3), (1.1, -0.3, 0.7), (0.2, 0.8, 3.9)]
    level = sum(np.cos(north * lat + east * lon + pace * ordinal) for north, east, pace in waves)
    return np.round(3 * np.maximum(level + 0.2, 0) ** 1.7, 1)


@dataclass(frozen=True)
class Station:
    id: str
    lat: float
    lon: float
    elevation_m: float


@dataclass(frozen=True)
class Request:
    source: str
    path: str
    query: dict
    user_agent: str
    at_s: float


@dataclass
class Failure:
    source: str
    how: int | str
    where: str
    times: float
    retry_after: str | None


@dataclass
class FeedsStandIn:
    stations: dict[str, list[Station]]
    now: dt.datetime | None = None
    """The providers' clock, if it is not the real one."""
    url: str = ""
    requests: list[Request] = field(default_factory=list)
    most_at_once: Counter = field(default_factory=Counter)
    delay_s: float = 0
    drizzle_mm: float = 0
    """Added to every reading."""
    _reports: dict = field(default_factory=dict)
    _failures: list[Failure] = field(default_factory=list)
    _in_flight: Counter = field(default_factory=Counter)
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _closing: threading.Event = field(default_factory=threading.Event)

    @property
    def feeds(self):
        urls = {f"{source}_url": f"{self.url}/{source}" for source in COUNTRIES}
        return Feeds(**urls, frost_client_id=CLIENT_ID)

    @property
    def settings(self):
        """The service's settings that lead here."""
        return asdict(self.feeds) | {"feed_retry_s": IMPATIENT.backoff_s}

    def report(self, source, station_id, date, amount_mm):
        """Set what a station says of the day that ends on `date`. None is no report."""
        self._reports[source, station_id, date] = amount_mm

    def fail(self, source, how=503, *, where="", times=float("inf"), retry_after=None):
        """Fail requests whose URL holds `where`: with a status, "garbage", "cut" or "hang"."""
        self._failures.append(Failure(source, how, where, times, retry_after))

    def huddle(self):
        """Move all gauges to within 50 km of 61 N, 25 E, where a model needs a third of the time.

        So small a region would often be dry all over, so it drizzles there.
        """
        self.drizzle_mm = 1
        for stations in self.stations.values():
            stations[:] = [
                replace(s, lat=round(58 + s.lat / 20, 4), lon=round(24 + s.lon / 20, 4))
                for s in stations
            ]

    def recover(self):
        self._failures.clear()

    def truth(self, date):
        """What a right ingest stores: millimetres by ids such as `smhi:98000`."""
        return {
            f"{source}:{station.id}": amount_mm
            for source, stations in self.stations.items()
            for station in stations
            for _, amount_mm in self.series(source, station, date, date)
            if amount_mm is not None
        }

    def requests_to(self, source):
        return [request for request in self.requests if request.source == source]

    def last_day(self):
        return ((self.now or dt.datetime.now(dt.UTC)) - 6 * HOUR).date()

    def series(self, source, station, first, last):
        """End dates and amounts, as far as the days are over."""
        ordinals = np.arange(first.toordinal(), min(last, self.last_day()).toordinal() + 1)
        dates = map(dt.date.fromordinal, ordinals.tolist())
        amounts_mm = (
            (rain_mm(station.lat, station.lon, ordinals) + self.drizzle_mm).round(1).tolist()
        )
        return [
            (date, self._reports.get((source, station.id, date), amount_mm))
            for date, amount_mm in zip(dates, amounts_mm, strict=True)
        ]

    @contextmanager
    def serving(self, request, url):
        """Count a request, and give the failure that it is to meet."""
        with self._lock:
            self.requests.append(request)
            self._in_flight[request.source] += 1
            self.most_at_once |= self._in_flight
            due = (f for f in self._failures if f.source == request.source and f.where in url)
            failure = next((f for f in due if f.times > 0), None)
            if failure:
                failure.times -= 1
        self._closing.wait(None if failure and failure.how == "hang" else self.delay_s)
        try:
            yield failure
        finally:
            with self._lock:
                self._in_flight[request.source] -= 1


def six_utc(date):
    return dt.datetime.combine(date, dt.time(6), dt.UTC)


def epoch_ms(date):
    return int(six_utc(date).timestamp() * 1000)


def smhi(standin, path, query):
    today = standin.last_day()
    stay = {"from": epoch_ms(OPENED - DAY), "to": epoch_ms(today)}
    stations = {station.id: station for station in standin.stations["smhi"]}
    if path == "parameter/5.json":
        closed = {"id": 1, "active": False, "from": -788918400000, "to": -405108000000}
        return {"station": [closed, *({"id": int(id), "active": True, **stay} for id in stations)]}
    _, _, _, station_id, _, period, _ = path.split("/")
    station = stations[station_id]
    if period == "latest-months":
        place = {"latitude": station.lat, "longitude": station.lon, "height": station.elevation_m}
        return {
            "parameter": {"key": "5"},
            "station": {"key": station_id, "height": 2.0},
            "position": [stay | place],
            "value": [
                {"ref": str(date - DAY), "value": str(amount_mm), "quality": "Y"}
                for date, amount_mm in standin.series("smhi", station, today - 129 * DAY, today)
                if amount_mm is not None
            ],
        }
    rows = [
        f"{date - DAY} 06:00:01;{date} 06:00:00;{date - DAY};{amount_mm};G\n"
        for date, amount_mm in standin.series("smhi", station, OPENED, today - 110 * DAY)
        if amount_mm is not None
    ]
    return (
        f"\ufeffStationsnamn;Stationsnummer;Stationsnät;Mäthöjd\nMade up;{station_id};SMHI;2.0\n\n"
        "Tidsperiod (fr.o.m);Tidsperiod (t.o.m);Höjd;Latitud;Longitud\n"
        f"{OPENED} 00:00:00;{today} 06:00:00;{station.elevation_m};{station.lat};{station.lon}\n\n"
        "Från Datum Tid (UTC);Till Datum Tid (UTC);Representativt dygn;Nederbördsmängd;Kvalitet\n"
    ) + "".join(rows)


def fmi_document(series):
    """Write (fmisid, "lat lon", [(label, value), ...]) as FMI's time-value pairs."""
    members = (
        f"<wfs:member><omso:PointTimeSeriesObservation><gml:identifier>{fmisid}</gml:identifier>"
        f'<gml:pos>{pos} </gml:pos><wml2:MeasurementTimeseries gml:id="obs-obs-1-1-rrday">'
        + "".join(
            f"<wml2:point><wml2:MeasurementTVP><wml2:time>{label}T00:00:00Z</wml2:time>"
            f"<wml2:value>{value}</wml2:value></wml2:MeasurementTVP></wml2:point>"
            for label, value in pairs
        )
        + "</wml2:MeasurementTimeseries></omso:PointTimeSeriesObservation></wfs:member>"
        for fmisid, pos, pairs in series
    )
    return (
        '<wfs:FeatureCollection xmlns:wfs="http://www.opengis.net/wfs/2.0" '
        'xmlns:gml="http://www.opengis.net/gml/3.2" '
        'xmlns:wml2="http://www.opengis.net/waterml/2.0" '
        f'xmlns:omso="http://inspire.ec.europa.eu/schemas/omso/3.0">{"".join(members)}'
        "</wfs:FeatureCollection>"
    )


def fmi(standin, path, query):
    assert query["storedquery_id"].endswith("daily::timevaluepair")
    first, last = (dt.date.fromisoformat(query[key][:10]) + DAY for key in ("starttime", "endtime"))
    codes = {None: "NaN", 0: "-1.0"}
    return fmi_document(
        (
            station.id,
            f"{station.lat} {station.lon}",
            [
                (date - DAY, codes.get(amount_mm, amount_mm))
                for date, amount_mm in standin.series("fmi", station, first, last)
            ],
        )
        for station in standin.stations["fmi"]
    )


def dmi_feature(station, **properties):
    geometry = {"type": "Point", "coordinates": [station.lon, station.lat]}
    return {"geometry": geometry, "properties": {"stationId": station.id, **properties}}


def dmi_hour(station, start, value, **others):
    about = {"parameterId": "acc_precip", "timeResolution": "hour", "qcStatus": "none"}
    about |= {"from": start.isoformat(), "to": (start + HOUR).isoformat(), "validity": True}
    return dmi_feature(station, **about | others, value=value)


def dmi(standin, path, query):
    countries = dict.fromkeys(standin.stations["dmi"], "DNK")
    countries[Station("04220", 68.7, -52.9, 43)] = "GRL"
    if path == "collections/station/items":
        valid = {"validFrom": "1990-01-01T00:00:00Z", "validTo": None}
        features = [
            dmi_feature(station, country=country, stationHeight=station.elevation_m, **valid)
            for station, country in countries.items()
        ]
    else:
        start, end = map(dt.datetime.fromisoformat, query["datetime"].split("/"))
        # The rain falls in the day's first and last hours, where a wrong window would lose it.
        shares = [0.5, *[0] * 22, 0.5]
        features = [
            dmi_hour(station, hour, amount_mm * share)
            for station in countries
            for date, amount_mm in standin.series("dmi", station, start.date(), end.date() + DAY)
            for index, share in enumerate(shares)
            if amount_mm is not None
            and start <= (hour := six_utc(date - DAY) + index * HOUR) <= end
        ]
    offset = int(query.get("offset", 0))
    page = features[::-1][offset : offset + int(query.get("limit", 1000))]
    return {"features": page, "links": [{"rel": "next", "href": standin.url}]}


def frost_row(source_id, date, value, **others):
    observation = {"elementId": "sum(precipitation_amount P1D)", "timeOffset": "PT6H"}
    observation |= {"value": value, "timeSeriesId": 0, "qualityCode": 0, **others}
    time_text = f"{date}T00:00:00.000Z"
    return {"sourceId": source_id, "referenceTime": time_text, "observations": [observation]}


def frost(standin, path, query):
    countries = dict.fromkeys(standin.stations["frost"], "NO")
    countries[Station("SN251800", 58.9, 11.0, 33)] = "SE"
    if path == "observations/availableTimeSeries/v0.jsonld":
        return {"data": [{"sourceId": f"{station.id}:0"} for station in countries]}
    ids = query["ids" if path == "sources/v0.jsonld" else "sources"].split(",")
    assert len(ids) <= 100
    stations = [station for station in countries if station.id in ids]
    if path == "sources/v0.jsonld":
        rows = [
            {"id": s.id, "countryCode": countries[s], "masl": s.elevation_m}
            | {"geometry": {"coordinates": [s.lon, s.lat]}}
            for s in stations
        ]
    else:
        first, after = map(dt.date.fromisoformat, query["referencetime"].split("/"))
        rows = [
            frost_row(f"{station.id}:0", date, amount_mm)
            for station in stations
            for date, amount_mm in standin.series("frost", station, first, after - DAY)
            if amount_mm is not None
        ]
    return {"data": rows} if rows else None


PROVIDERS = {"smhi": smhi, "fmi": fmi, "dmi": dmi, "frost": frost}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # The client gave up on a request.
            super().handle()

    def do_GET(self):
        url = urlsplit(self.path)
        source, _, path = url.path[1:].partition("/")
        query, agent = dict(parse_qsl(url.query)), self.headers["User-Agent"]
        request = Request(source, path, query, agent, time.monotonic())
        with self.server.standin.serving(request, self.path) as failure:
            how = failure and failure.how
            status, answer = self.answer(request, how)
        body = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if failure and failure.retry_after:
            self.send_header("Retry-After", failure.retry_after)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if how == "cut" else body)
        self.close_connection = how in ("cut", "hang")

    def answer(self, request, how):
        user = base64.b64decode(self.headers.get("Authorization", "")[6:]).decode()
        if request.source == "frost" and user != f"{CLIENT_ID}:":
            how = 401
        # Error pages repeat the caller's credentials, as careless ones do.
        if isinstance(how, int):
            return how, {"error": {"reason": f"Not for {user}"}}
        if how == "garbage":
            return 200, f"<html><p>Down for maintenance, {user}</p></html>"
        answer = PROVIDERS[request.source](self.server.standin, request.path, request.query)
        return (404, {}) if answer is None else (200, answer)

    def log_message(self, *_):
        pass


def scatter(source, count):
    rng = np.random.default_rng(list(source.encode()))
    places = np.linspace(*COUNTRIES[source], count) + rng.uniform(-1, 1, (count, 2)) * [0.1, 0.8]
    return [
        Station(IDS[source].format(index), lat, lon, float(rng.integers(5, 150)))
        for index, (lat, lon) in enumerate(places.round(4).tolist())
    ]


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def running_feeds(*, now=None, stations_each=12):
    """Serve all four sources, each with `stations_each` gauges."""
    standin = FeedsStandIn({source: scatter(source, stations_each) for source in COUNTRIES}, now)
    with Server(("127.0.0.1", 0), Handler) as server:
        server.standin, standin.url = standin, f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield standin
        finally:
            standin._closing.set()
            server.shutdown()
            thread.join()
