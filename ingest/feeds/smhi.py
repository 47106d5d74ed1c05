"""Sweden: SMHI has no query for all stations, so each is one request, whatever the range."""

import datetime as dt
from dataclasses import dataclass
from functools import partial

from ingest.feeds.client import Client
from ingest.feeds.feed import Part
from nordrain.providers import smhi
from nordrain.providers.days import DAY, Span, end_of
from nordrain.providers.reading import Reading

URL = "https://opendata-download-metobs.smhi.se/api/version/1.0"

# "latest-months" reaches back about four months, and the archive ends three to four months ago.
# Neither edge is fixed, so days between these two ages are asked of both.
ARCHIVE_FROM_AGE = 118 * DAY
LATEST_UNTIL_AGE = 135 * DAY


@dataclass(frozen=True)
class Smhi:
    url: str
    today: dt.date

    async def plan(self, client: Client, span: Span) -> list[Part]:
        url = f"{self.url}/parameter/{smhi.PARAMETER}.json"
        parts = []
        for station in await client.get(url, smhi.parse_stations):
            if station.opened <= end_of(span.last) and station.closed >= end_of(span.first - DAY):
                fetch = partial(self._fetch, client, station.id, span)
                parts.append(Part(f"station {station.id}", span, fetch))
        return parts

    async def _fetch(self, client: Client, station: str, span: Span) -> list[Reading]:
        periods = f"{self.url}/parameter/{smhi.PARAMETER}/station/{station}/period"
        readings = []
        if self.today - span.last <= LATEST_UNTIL_AGE:
            url, parse = f"{periods}/latest-months/data.json", partial(smhi.parse_json, span=span)
            readings += await client.get(url, parse, no_data=[404])
        # The corrected values come last, and so replace the first reports.
        if self.today - span.first >= ARCHIVE_FROM_AGE:
            url, parse = f"{periods}/corrected-archive/data.csv", partial(smhi.parse_csv, span=span)
            readings += await client.get(url, parse, no_data=[404])
        return readings
