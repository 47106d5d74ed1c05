"""Finland: one request to FMI's WFS brings a month from every station."""

from dataclasses import dataclass
from functools import partial

from ingest.feeds.client import Client
from ingest.feeds.feed import Part
from nordrain.providers import fmi
from nordrain.providers.days import DAY, Span
from nordrain.providers.reading import Reading

URL = "https://opendata.fmi.fi/wfs"
FINLAND = "19,59,32,71"
DAYS_IN_A_REQUEST = 31


@dataclass(frozen=True)
class Fmi:
    url: str

    async def plan(self, client: Client, span: Span) -> list[Part]:
        return [
            Part(str(days), days, partial(self._fetch, client, days))
            for days in span.split(DAYS_IN_A_REQUEST)
        ]

    async def _fetch(self, client: Client, span: Span) -> list[Reading]:
        query = {
            "service": "WFS",
            "version": "2.0.0",
            "request": "getFeature",
            "storedquery_id": "fmi::observations::weather::daily::timevaluepair",
            "parameters": fmi.PARAMETER,
            "bbox": FINLAND,
            # A value is stamped at the midnight before its day starts.
            "starttime": f"{span.first - DAY}T00:00:00Z",
            "endtime": f"{span.last - DAY}T23:59:59Z",
        }
        return await client.get(self.url, fmi.parse_observations, query=query)
