"""What tells the reader where a map is: sea, land, borders, the graticule and a scale bar."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from nordrain.formats.png.scales import INK, LAND, SEA, SOFT_INK
from nordrain.geography.outlines import Line, load_outlines
from nordrain.geography.projection import Floats, project_km, unproject

_KM_PER_DEGREE = 111
# Drawing order. The field goes between the ground and the lines.
_GROUND, FIELD, _LINES, GAUGES, _SCALE_BAR = range(5)
HALO = withStroke(linewidth=2.5, foreground="white", alpha=0.85)

Graticule = dict[str, Line]
"""Parallels or meridians, by their labels."""


@dataclass(frozen=True)
class View:
    """The rectangle that a panel shows, by its corners in kilometres of EPSG:3035."""

    south_west_km: Floats
    north_east_km: Floats

    @property
    def size_km(self) -> Floats:
        return self.north_east_km - self.south_west_km

    @property
    def aspect(self) -> float:
        """Height over width."""
        return self.size_km[1] / self.size_km[0]

    def widened_to(self, aspect: float) -> "View":
        """Return the smallest view of that aspect with this one in its middle."""
        margin_km = (
            np.maximum(self.size_km, self.size_km[::-1] * (1 / aspect, aspect)) - self.size_km
        ) / 2
        return View(self.south_west_km - margin_km, self.north_east_km + margin_km)

    def holds(self, xy_km: Floats) -> NDArray[np.bool_]:
        return np.all((xy_km >= self.south_west_km) & (xy_km <= self.north_east_km), axis=1)


def draw_basemap(panels: list[Axes], view: View) -> None:
    outlines = load_outlines()
    land = Path.make_compound_path(
        *(Path(ring, closed=True) for ring in _near(outlines.land, view))
    )
    lakes, borders = _near(outlines.lakes, view), _near(outlines.borders, view)
    parallels, meridians = _graticule(view)
    # Thinner on a wide map, where fjords and islands would clot into ink.
    weight = float(np.interp(view.size_km[0], (200, 1500, 6000), (1.0, 0.55, 0.3)))

    for axes in panels:
        axes.set_facecolor(SEA)
        axes.add_artist(PathPatch(land, facecolor=LAND, linewidth=0, zorder=_GROUND))
        for lines, colour, alpha, width in (
            ([*parallels.values(), *meridians.values()], SOFT_INK, 0.25, 0.5),
            (lakes, INK, 0.4, 0.7 * weight),
            (borders, "white", 0.4, 2.8 * weight),
            (borders, INK, 0.9, 1.4 * weight),
        ):
            strokes = LineCollection(lines, colors=colour, alpha=alpha, lw=width, zorder=_LINES)
            axes.add_collection(strokes, autolim=False)
        axes.add_artist(
            PathPatch(land, fill=False, color=INK, alpha=0.8, lw=0.8 * weight, zorder=_LINES)
        )
        _draw_frame(axes, view, parallels, meridians)
        _draw_scale_bar(axes, view)


def _draw_frame(axes: Axes, view: View, parallels: Graticule, meridians: Graticule) -> None:
    axes.set_xticks(*_crossings(meridians, view, along=0))
    axes.set_yticks(*_crossings(parallels, view, along=1), rotation=90, va="center")
    axes.tick_params(length=0, pad=4, labelsize=9, labelcolor=SOFT_INK)
    axes.spines[:].set(color=SOFT_INK, zorder=_SCALE_BAR)
    (west, south), (east, north) = view.south_west_km, view.north_east_km
    axes.set(xlim=(west, east), ylim=(south, north))


def _near(lines: list[Line], view: View) -> list[Line]:
    """Return the lines whose bounding boxes meet the view."""
    starts = np.cumsum([0, *map(len, lines[:-1])])
    vertices = np.concatenate(lines)
    meets = (np.minimum.reduceat(vertices, starts) <= view.north_east_km) & (
        np.maximum.reduceat(vertices, starts) >= view.south_west_km
    )
    return [lines[index] for index in np.flatnonzero(meets.all(axis=1))]


def _graticule(view: View) -> tuple[Graticule, Graticule]:
    """Return the parallels and the meridians at round degrees."""
    x_km, y_km = np.linspace(view.south_west_km, view.north_east_km, 50).T
    lat, lon = unproject(np.stack(np.meshgrid(x_km, y_km), axis=-1))
    all_lat, all_lon = (np.linspace(np.nanmin(each), np.nanmax(each), 200) for each in (lat, lon))
    # About as far apart as each other on the page, whatever the view's shape.
    spacing_km = np.sqrt(view.size_km.prod()) / 3
    lon_step = _round_number(np.ptp(lon[0]) * spacing_km / view.size_km[0])
    lat_step = _round_number(spacing_km / _KM_PER_DEGREE)
    parallels = {
        _label(value, "N", "S"): project_km(np.full_like(all_lon, value), all_lon)
        for value in _multiples(lat_step, all_lat)
    }
    meridians = {
        _label(value, "E", "W"): project_km(all_lat, np.full_like(all_lat, value))
        for value in _multiples(lon_step, all_lon)
    }
    return parallels, meridians


def _multiples(step: float, within: Floats) -> Floats:
    return np.arange(np.ceil(within.min() / step), np.floor(within.max() / step) + 1) * step


def _round_number(at_most: float) -> float:
    """Return the largest of 1, 2 and 5 times a power of ten that fits."""
    power = 10 ** np.floor(np.log10(at_most))
    return float(
        power * max(digit for digit in (1, 2, 5) if digit == 1 or digit * power <= at_most)
    )


def _label(degrees: float, positive: str, negative: str) -> str:
    return f"{abs(degrees):g}°{positive if degrees > 0 else negative if degrees < 0 else ''}"


def _crossings(lines: Graticule, view: View, along: int) -> tuple[list[float], list[str]]:
    """Return where lines cross the south edge (along 0) or the west edge (along 1), and which."""
    places_km, labels = [], []
    for label, line in lines.items():
        offset_km = line[:, 1 - along] - view.south_west_km[1 - along]
        for before in np.flatnonzero(np.diff(offset_km > 0)):
            share = offset_km[before] / (offset_km[before] - offset_km[before + 1])
            place_km = line[before, along] + share * (line[before + 1, along] - line[before, along])
            # A label in a corner would stick out of the panel.
            if 0.03 < (place_km - view.south_west_km[along]) / view.size_km[along] < 0.97:
                places_km.append(place_km)
                labels.append(label)
    return places_km, labels


def _draw_scale_bar(axes: Axes, view: View) -> None:
    km_per_px = view.size_km[0] / axes.bbox.width
    length_km = _round_number(180 * km_per_px)
    # In the north-west corner, which is sea on most Nordic maps.
    west_km = view.south_west_km[0] + 18 * km_per_px
    y_km = view.north_east_km[1] - 36 * km_per_px
    axes.plot(
        [west_km, west_km + length_km],
        [y_km, y_km],
        color=INK,
        linewidth=2,
        solid_capstyle="butt",
        path_effects=[withStroke(linewidth=4, foreground="white")],
        zorder=_SCALE_BAR,
    )
    label = f"{length_km:g} km"
    label_y_km = y_km + 7 * km_per_px
    axes.text(
        west_km, label_y_km, label, size=10, color=INK, path_effects=[HALO], zorder=_SCALE_BAR
    )
