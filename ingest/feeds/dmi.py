"""Denmark and the Faroes: DMI's hourly values, a week of every station in a request."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ingest.feeds.client import Client, FeedError, Item
from ingest.feeds.feed import Part
from nordrain.providers import dmi
from nordrain.providers.days import DAY, Span, end_of
from nordrain.providers.positions import position_on
from nordrain.providers.reading import Reading
from nordrain.providers.values import Json

URL = "https://opendataapi.dmi.dk/v2/climateData"
GREENLAND = "GRL"
DAYS_IN_A_REQUEST = 7
PAGE_SIZE = 30_000
"""A week of 150 stations fits on one page, so rows cannot shift between pages as hours arrive."""
MAX_PAGES = 20


@dataclass(frozen=True)
class Dmi:
    url: str

    async def plan(self, client: Client, span: Span) -> list[Part]:
        records: dict[str, list[dmi.Station]] = defaultdict(list)
        for station in await self._collection(client, "station", dmi.stations, {}):
            records[station.id].append(station)
        return [
            Part(str(days), days, partial(self._fetch, client, records, days))
            for days in span.split(DAYS_IN_A_REQUEST)
        ]

    async def _fetch(
        self, client: Client, records: Mapping[str, Sequence[dmi.Station]], span: Span
    ) -> list[Reading]:
        start, end = end_of(span.first - DAY), end_of(span.last)
        query = {
            "parameterId": dmi.PARAMETER,
            "timeResolution": "hour",
            "datetime": f"{start:%Y-%m-%dT%H:%M:%SZ}/{end:%Y-%m-%dT%H:%M:%SZ}",
        }
        hours = await self._collection(client, "stationValue", dmi.hours, query)
        readings = []
        for reading in dmi.sum_days(hours):
            history = records.get(reading.station, ())
            if reading.date and all(record.country != GREENLAND for record in history):
                # A value carries its own position, but only the station's record has a height.
                position = position_on([record.stay for record in history], reading.date)
                readings.append(replace(reading, position=position or reading.position))
        return readings

    async def _collection(
        self,
        client: Client,
        name: str,
        parse: Callable[[list[Json]], list[Item]],
        query: Mapping[str, str],
    ) -> list[Item]:
        url, items = f"{self.url}/collections/{name}/items", []
        for page in range(MAX_PAGES):
            paging = {"limit": PAGE_SIZE, "offset": page * PAGE_SIZE}
            features = await client.get(url, dmi.parse_features, query={**query, **paging})
            items += parse(features)
            # DMI links to a next page even from the last one.
            if len(features) < PAGE_SIZE:
                return items
        raise FeedError(f"The answer has over {MAX_PAGES} pages.")
