"""The calls under /v1/tiles."""

import html
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from nordrain.fields import FIELDS
from nordrain.formats import FORMATS
from nordrain.formats.png import scales
from nordrain.stored.summary import Summary
from nordrain.stored.tiles import Layer, Tile, draw_tile
from service.api.days import queries, replies
from service.api.days.queries import read
from service.api.days.schemas import Legend, ListedDay, Stop, TileJson
from service.api.openapi import get_route
from service.api.resources import resources_of

LAYER_PATH = "/v1/tiles/{day}/{layer}"
TILE_PATH = "/{z}/{x}/{y}.png"
FINEST_ZOOM = 12
"""There a 1 km cell is some fifty pixels wide. Deeper tiles are served, but show nothing new."""

JSON, PNG = FORMATS["json"], FORMATS["png"]

router = APIRouter(tags=["Tiles"])


@router.get(
    **get_route(LAYER_PATH + TILE_PATH, queries.TileQuery, None, {"png": PNG}),
    summary="A map tile",
    operation_id="tile",
    response_class=Response,
)
async def tile(request: Request) -> Response:
    """256 pixels square, in Web Mercator. Transparent at sea and outside the coverage."""
    stored, query = resources_of(request).days, read(queries.TileQuery, request)
    layer, place = query.chosen(), Tile(query.z, query.x, query.y)
    edition, summary = await replies.find(request, query.day)
    return await replies.computed(
        request,
        lambda: draw_tile(stored.day(edition), layer, place),
        PNG,
        replies.lifetime_s(query.day, summary),
        basis=(edition, layer, place),
    )


@router.get(
    **get_route(LAYER_PATH + "/tilejson.json", queries.LayerQuery, TileJson, {"json": JSON}),
    summary="A layer's TileJSON",
    operation_id="tilejson",
)
async def tilejson(request: Request) -> Response:
    """The tiles' address, bounds, attribution and legend."""
    query = read(queries.LayerQuery, request)
    layer, (_, summary) = query.chosen(), await replies.find(request, query.day)
    # Dated even for `latest`, so that one map never mixes two days, nor outruns its legend.
    url = str(request.base_url).rstrip("/") + LAYER_PATH.format(day=summary.date, layer=layer.field)
    # The same query: a client that could only put its key there needs it for the tiles too.
    parameters = urlencode(request.query_params.multi_items())
    document = _tilejson(url + TILE_PATH + (parameters and f"?{parameters}"), layer, summary)
    content = document.model_dump_json().encode()
    return replies.at_once(request, content, JSON, replies.lifetime_s(query.day, summary))


def _tilejson(url: str, layer: Layer, summary: Summary) -> TileJson:
    attrs, scale = summary.attrs, layer.scale
    stops = zip((0, *scale.boundaries), scale.colours, strict=True)
    return TileJson(
        tiles=[url],
        name=f"{layer.title}, {summary.date}",
        description=f"{attrs['period_start']} to {attrs['period_end']}. {attrs['quantity']}",
        attribution=html.escape("; ".join([f"nordrain {attrs['model']}", *attrs["credits"]])),
        bounds=summary.coverage.bbox,
        maxzoom=FINEST_ZOOM,
        legend_scale=Legend(
            title=layer.title,
            units=FIELDS[layer.field].units,
            stops=[Stop(value=value, colour=colour) for value, colour in stops],
            fade_km=(scales.FADE_FROM_KM, scales.FADE_TO_KM),
        ),
        day=ListedDay.of(summary),
    )
