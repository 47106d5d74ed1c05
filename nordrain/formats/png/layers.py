"""What a map says about the rain: the fields and the gauges, and the keys to them."""

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from numpy.typing import NDArray
from scipy.spatial import KDTree

from nordrain.formats.png import scales
from nordrain.formats.png.basemap import FIELD, GAUGES, HALO, View
from nordrain.geography.projection import Floats

# Readings are printed beside the gauges when no more than this many wet ones are in view.
_MOST_LABELS = 40
_LABEL_SIZE_PX = (48, 16)


def extent(grid: xr.Dataset) -> View:
    """Return the rectangle that the grid's cells cover."""
    centres_km = np.array([grid.x.values[[0, -1]], grid.y.values[[-1, 0]]]).T / 1000
    half_km = grid.attrs["resolution_km"] / 2
    return View(centres_km[0] - half_km, centres_km[1] + half_km)


def draw_field(axes: Axes, grid: xr.Dataset, name: str, scale: scales.Scale, view: View) -> None:
    """Give each pixel the colour of the cell under it, faded and hatched far from the gauges."""
    covered = extent(grid)
    width_px, height_px = np.ceil(covered.size_km / view.size_km * axes.bbox.size).astype(int)
    cells = np.ix_(_under_pixels(grid.y.size, height_px), _under_pixels(grid.x.size, width_px))
    on_hatching = scales.hatching(np.arange(height_px), np.arange(width_px))
    colours = scale.paint(grid[name].values[cells])
    rgba = scales.faded(colours, _evidence_km(grid, cells), on_hatching)
    (west, south), (east, north) = covered.south_west_km, covered.north_east_km
    axes.imshow(
        np.rint(rgba * 255).astype(np.uint8),
        extent=(west, east, south, north),
        origin="upper",
        aspect="auto",
        interpolation="nearest",
        zorder=FIELD,
    )
    # Where the view is larger than the grid, this tells "not estimated" from "dry".
    axes.add_artist(
        Rectangle((west, south), *covered.size_km, fill=False, color=scales.SOFT_INK, lw=0.8)
    )


def _evidence_km(grid: xr.Dataset, cells: tuple[NDArray[np.intp], ...]) -> Floats:
    """Return the distance to the nearest gauge or, where there are none, to the background."""
    if grid.sizes["gauge"]:
        return grid["nearest_gauge_km"].values[cells]
    rows, columns = cells
    xy_m = np.stack(np.broadcast_arrays(grid.x.values[columns], grid.y.values[rows]), axis=-1)
    return KDTree(np.c_[grid["background_x"], grid["background_y"]]).query(xy_m)[0] / 1000


def _under_pixels(cells: int, pixels: int) -> NDArray[np.intp]:
    return ((np.arange(pixels) + 0.5) * cells / pixels).astype(np.intp)


def gauges_in(grid: xr.Dataset, view: View) -> tuple[Floats, Floats]:
    """Return the places and readings of the gauges in view, in drawing order: wettest last."""
    xy_km = np.stack([grid["gauge_x"].values, grid["gauge_y"].values], axis=-1) / 1000
    amount_mm = grid["gauge_amount_mm"].values
    order = np.argsort(amount_mm, kind="stable")
    order = order[view.holds(xy_km[order])]
    return xy_km[order], amount_mm[order]


def draw_gauges(probability: Axes, amount: Axes, xy_km: Floats, amount_mm: Floats) -> None:
    """Mark dry gauges with crosses. Wet ones are dots, coloured by reading on the amount panel."""
    size_pt = _marker_size_pt(amount, xy_km)
    wet = amount_mm > 0
    (dry_x, dry_y), (wet_x, wet_y) = xy_km[~wet].T, xy_km[wet].T
    small = (0.6 * size_pt) ** 2
    colours = scales.AMOUNT.paint(amount_mm[wet])
    # Marks are drawn twice: first in a broad white line, to set it off from the darkest classes.
    for axes in (probability, amount):
        for ink, width in (("white", 0.35), (scales.DRY_GAUGE, 0.17)):
            axes.scatter(dry_x, dry_y, small, ink, marker="x", lw=width * size_pt, zorder=GAUGES)
    for ink, width in (("white", 0.35), (scales.INK, 0.1)):
        amount.scatter(wet_x, wet_y, size_pt**2, colours, ec=ink, lw=width * size_pt, zorder=GAUGES)
    probability.scatter(
        wet_x, wet_y, small, "white", ec=scales.INK, lw=0.1 * size_pt, zorder=GAUGES
    )
    if wet.sum() <= _MOST_LABELS:
        _print_readings(amount, xy_km[wet], amount_mm[wet])


def _print_readings(axes: Axes, xy_km: Floats, amount_mm: Floats) -> None:
    """Label gauges from the wettest down, skipping a label that would run into an earlier one."""
    taken_px: list[Floats] = []
    for place_km, reading_mm in zip(xy_km[::-1], amount_mm[::-1], strict=True):
        place_px = axes.transData.transform(place_km)
        if any((abs(place_px - other) < _LABEL_SIZE_PX).all() for other in taken_px):
            continue
        taken_px.append(place_px)
        fits_right = place_px[0] + _LABEL_SIZE_PX[0] < axes.bbox.x1
        axes.annotate(
            f"{reading_mm:.1f}",
            tuple(place_km),
            xytext=(8 if fits_right else -8, 0),
            textcoords="offset points",
            ha="left" if fits_right else "right",
            va="center",
            size=9,
            color=scales.INK,
            path_effects=[HALO],
            zorder=GAUGES,
        )


def _marker_size_pt(axes: Axes, xy_km: Floats) -> float:
    """Shrink the markers as the network gets denser, so that the field shows between them."""
    squares = np.unique(axes.transData.transform(xy_km) // 40, axis=0)
    per_square = len(xy_km) / max(len(squares), 1)
    return float(np.clip(9 / max(per_square, 1) ** 0.5, 1.5, 9))


def draw_colour_key(axes: Axes, scale: scales.Scale) -> None:
    axes.imshow(to_rgba_array(list(scale.colours))[None], aspect="auto", interpolation="nearest")
    axes.set_xticks(np.arange(len(scale.labels)) + 0.5, scale.labels)
    axes.set_yticks([])
    axes.tick_params(labelsize=11, colors=scales.INK, length=3)
    axes.spines[:].set_color(scales.SOFT_INK)


def symbol_key() -> list[Artist]:
    """Return labelled samples of the gauges' marks and of the fading."""
    rain = scales.AMOUNT.paint(np.array([7.0]))[0]
    dry = Line2D([], [], ls="", marker="x", ms=7, mew=1.5, color=scales.DRY_GAUGE)
    wet = Line2D([], [], ls="", marker="o", ms=8, color=scales.INK, markerfacecolor=rain)
    far = Patch(
        facecolor=tuple(scales.faded(rain, scales.FADE_TO_KM)),
        edgecolor=tuple(scales.faded(rain, scales.FADE_TO_KM, on_hatching=True)),
        linewidth=0,
        hatch="///",
    )
    dry.set_label("Dry gauge")
    wet.set_label("Wet gauge, coloured by its reading on the amount map")
    far.set_label(f"Faded and hatched: over {scales.FADE_FROM_KM} km from any gauge")
    return [dry, wet, far]
