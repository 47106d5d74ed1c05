"""A map to look at: the probability of precipitation beside the expected amount.

Only matplotlib's objects are used, never pyplot or global settings, so threads do not meet.
"""

import io
import textwrap
from dataclasses import dataclass

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nordrain.formats.png import captions, layers, scales
from nordrain.formats.png.basemap import View, draw_basemap

# The page is laid out in pixels from its top left corner. Its height follows the map's shape.
WIDTH_PX = 1600
_DPI = 100
_MARGIN_PX = 44
_HEADER_PX = 108
_PANEL_TITLE_PX = 34
_COLOUR_KEY_PX = 88
_SYMBOL_KEY_PX = 42
_FOOTNOTE_LINE_PX = 20
_FOOTNOTE_CHARACTERS = 195

_PANELS = (
    ("wet_probability", scales.PROBABILITY, "Probability of precipitation (%)"),
    ("mean_mm", scales.AMOUNT, "Expected amount (mm)"),
)


@dataclass(frozen=True)
class _Layout:
    view: View
    panel_size_px: tuple[int, int]
    panel_corners_px: list[tuple[int, int]]
    footer_top_px: int


def write(dataset: xr.Dataset) -> bytes:
    buffer = io.BytesIO()
    about = {
        "Title": captions.title(dataset),
        "Description": "\n".join(captions.footnotes(dataset)),
    }
    draw(dataset).savefig(buffer, format="png", dpi=_DPI, metadata=about | {"Software": "nordrain"})
    return buffer.getvalue()


def draw(grid: xr.Dataset) -> Figure:
    """Return the map as a figure."""
    layout = _lay_out(layers.extent(grid))
    view, (width_px, height_px) = layout.view, layout.panel_size_px
    gauge_xy_km, readings_mm = layers.gauges_in(grid, view)
    has_gauges = grid.sizes["gauge"] > 0
    footnotes = [
        line
        for note in captions.footnotes(grid)
        for line in textwrap.wrap(note, _FOOTNOTE_CHARACTERS)
    ]
    footnotes_top_px = layout.footer_top_px + _SYMBOL_KEY_PX * has_gauges
    page = _Page(footnotes_top_px + _FOOTNOTE_LINE_PX * len(footnotes) + _MARGIN_PX // 2)

    page.text(captions.title(grid), _MARGIN_PX, 54, size=21, weight="bold")
    page.text(captions.subtitle(grid, readings_mm), _MARGIN_PX, 86, size=13, color=scales.SOFT_INK)

    panels = []
    for (name, scale, title), (left, top) in zip(_PANELS, layout.panel_corners_px, strict=True):
        page.text(title, left, top - 11, size=14, weight="bold")
        panels.append(page.axes(left, top, width_px, height_px))
        layers.draw_field(panels[-1], grid, name, scale, view)
        layers.draw_colour_key(page.axes(left, top + height_px + 30, width_px, 18), scale)
    draw_basemap(panels, view)

    if has_gauges:
        layers.draw_gauges(panels[0], panels[1], gauge_xy_km, readings_mm)
        page.figure.legend(
            handles=layers.symbol_key(),
            loc="upper left",
            bbox_to_anchor=page.fraction(_MARGIN_PX, layout.footer_top_px),
            ncols=3,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handleheight=1.3,
            fontsize=11,
            labelcolor=scales.INK,
        )
    for number, line in enumerate(footnotes):
        baseline_px = footnotes_top_px + 12 + _FOOTNOTE_LINE_PX * number
        page.text(line, _MARGIN_PX, baseline_px, size=9.5, color=scales.SOFT_INK)
    return page.figure


def _lay_out(covered: View) -> _Layout:
    """Stack the panels of a wide map, else set them side by side. A sliver gets surroundings."""
    columns, aspect_range = (1, (0.2, 0.45)) if covered.aspect < 0.45 else (2, (0.45, 2.0))
    width_px = (WIDTH_PX - _MARGIN_PX) // columns - _MARGIN_PX
    height_px = round(width_px * np.clip(covered.aspect, *aspect_range))
    row_px = _PANEL_TITLE_PX + height_px + _COLOUR_KEY_PX
    corners = [
        (_MARGIN_PX + column * (width_px + _MARGIN_PX), _HEADER_PX + _PANEL_TITLE_PX + row * row_px)
        for row in range(len(_PANELS) // columns)
        for column in range(columns)
    ]
    footer_top_px = corners[-1][1] + height_px + _COLOUR_KEY_PX
    view = covered.widened_to(height_px / width_px)
    return _Layout(view, (width_px, height_px), corners, footer_top_px)


class _Page:
    """A figure that takes places in pixels from its top left corner."""

    def __init__(self, height_px: int) -> None:
        self.height_px = height_px
        self.figure = Figure((WIDTH_PX / _DPI, height_px / _DPI), _DPI, facecolor="white")

    def fraction(self, left_px: float, top_px: float) -> tuple[float, float]:
        return left_px / WIDTH_PX, 1 - top_px / self.height_px

    def axes(self, left_px: int, top_px: int, width_px: int, height_px: int) -> Axes:
        left, bottom = self.fraction(left_px, top_px + height_px)
        return self.figure.add_axes((left, bottom, width_px / WIDTH_PX, height_px / self.height_px))

    def text(
        self,
        words: str,
        left_px: int,
        baseline_px: int,
        *,
        size: float,
        weight: str = "normal",
        color: str = scales.INK,
    ) -> None:
        # Without parse_math, dollar signs in a credit or a model's name would start a formula.
        place = self.fraction(left_px, baseline_px)
        self.figure.text(*place, words, size=size, weight=weight, color=color, parse_math=False)
