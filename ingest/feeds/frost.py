"""Norway: Frost is asked which stations have the series, where they are, and then for values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ingest.feeds.client import Client, FeedError, Item, SourceDown
from ingest.feeds.feed import Part
from nordrain.providers import frost
from nordrain.providers.days import DAY, Span
from nordrain.providers.reading import Reading

URL = "https://frost.met.no"
HOW_TO_GET_AN_ID = "https://frost.met.no/auth/requestCredentials.html"
NORWAY = ("NO", "SJ", None)
"""Frost also lists neighbours' stations, which their own feeds bring."""

# Far below the 100,000 observations past which Frost answers 403, as it does to a bad id.
STATIONS_IN_A_REQUEST = 100
DAYS_IN_A_REQUEST = 92


@dataclass(frozen=True)
class Frost:
    url: str
    client_id: str = field(repr=False)

    async def plan(self, client: Client, span: Span) -> list[Part]:
        path = "observations/availableTimeSeries"
        ids = await self._get(client, path, frost.parse_series, _series_query(span))
        parts = []
        for index in range(0, len(ids), STATIONS_IN_A_REQUEST):
            query = {"ids": ",".join(ids[index : index + STATIONS_IN_A_REQUEST])}
            listed = await self._get(client, "sources", frost.parse_sources, query)
            if stations := [station for station in listed if station.country in NORWAY]:
                name = f"stations {stations[0].id} to {stations[-1].id}"
                parts += [
                    Part(name, days, partial(self._fetch, client, stations, days))
                    for days in span.split(DAYS_IN_A_REQUEST)
                ]
        return parts

    async def _fetch(
        self, client: Client, stations: Sequence[frost.Station], span: Span
    ) -> list[Reading]:
        positions = {station.id: station.position for station in stations}
        query = {"sources": ",".join(positions), **_series_query(span)}
        readings = await self._get(client, "observations", frost.parse_observations, query)
        return [replace(each, position=positions.get(each.station)) for each in readings]

    async def _get(
        self,
        client: Client,
        path: str,
        parse: Callable[[bytes], list[Item]],
        query: Mapping[str, str],
    ) -> list[Item]:
        url, auth = f"{self.url}/{path}/v0.jsonld", (self.client_id, "")
        try:
            return await client.get(url, parse, query=query, auth=auth, no_data=[404, 412])
        except FeedError as error:
            if error.status in (401, 403):
                cure = f"Check the client id, or get a new one at {HOW_TO_GET_AN_ID}"
                raise SourceDown(f"{error} {cure}") from None
            raise


def _series_query(span: Span) -> dict[str, str]:
    return {
        "elements": frost.ELEMENT,
        "timeoffsets": frost.TIME_OFFSET,
        "referencetime": f"{span.first}/{span.last + DAY}",  # The end is excluded.
    }
