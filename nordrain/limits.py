"""How much one call may ask for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from nordrain.errors import TooLarge

if TYPE_CHECKING:
    from nordrain.geography.grid import Grid
    from nordrain.options import Options
    from nordrain.products.areas import Areas

MIN_LAYERS = 8
"""A place takes this much working memory, however few of its fields are asked for."""
MIN_AREA_MEMBERS = 100
"""An area's cell counts as this many members, however few are asked for. That bounds memory."""


@dataclass(frozen=True)
class Limits:
    """Sizes past which a call is refused, before anything large is allocated."""

    max_gauges: int = 50_000
    max_points: int = 100_000
    max_background_points: int = 250_000
    max_background_cells: int = 10_000_000
    """Of a background grid, around Europe."""
    max_background_values: int = 300_000_000
    """Those cells times the steps that make up the day."""
    max_members: int = 1_000
    max_point_members: int = 2_000_000
    """Points times members. A member costs far more at a loose point than in a grid's cell."""
    max_values: int = 100_000_000
    """Cells or points, times the layers asked for: fields, quantiles, thresholds and members."""
    max_areas: int = 10_000
    max_area_vertices: int = 500_000
    """In all the areas of one call together."""
    max_area_values: int = 500_000_000
    """The 1 km cells in the boxes round the areas, times members."""

    def admit_grid(self, grid: Grid, options: Options) -> None:
        self.admit_members(options)
        layers = max(options.layer_count, MIN_LAYERS)
        if grid.size * layers > self.max_values:
            raise TooLarge(
                f"{grid.size:,} cells with {options.layer_count:,} values each are too many: "
                f"the limit (max_values) is {self.max_values:,} values, counting at least "
                f"{MIN_LAYERS} a cell. Set resolution_km to "
                f"{grid.resolution_for(self.max_values // layers)}, or ask for a smaller bbox, "
                "fewer members or fewer fields."
            )

    def admit_points(self, count: int, options: Options) -> None:
        self.admit_members(options)
        for name, each, unit in (
            ("max_point_members", options.members, "members"),
            ("max_values", options.layer_count, "values"),
        ):
            limit = getattr(self, name)
            if count * each > limit:
                raise TooLarge(
                    f"{count:,} points with {each:,} {unit} each are too many: the limit ({name}) "
                    f"is {limit:,} in all. Ask for at most {limit // each:,} points in one call."
                )

    def admit_areas(self, areas: Areas, options: Options) -> None:
        """Takes no time to speak of, so a server can run it before it queues the call."""
        self.admit_members(options)
        self.admit_area_count(len(areas))
        self.admit_area_cells(areas.cell_count, options.members_drawn)

    def admit_area_count(self, count: int) -> None:
        if count > self.max_areas:
            raise TooLarge(
                f"{count:,} areas are too many: the limit (max_areas) is {self.max_areas:,}. "
                "Split them over several calls, which changes no answer."
            )

    def admit_area_vertices(self, count: int) -> None:
        if count > self.max_area_vertices:
            raise TooLarge(
                "The areas have too many vertices: the limit (max_area_vertices) is "
                f"{self.max_area_vertices:,} in all. Simplify them to about 100 m, which is still "
                "far finer than the 1 km cells, or split them over several calls."
            )

    def admit_area_brackets(self, count: int) -> None:
        """Judge GeoJSON by its opening brackets, since parsing takes ten times the text's size."""
        # A triangle has six brackets to its four vertices, and a feature a few more.
        self.admit_area_vertices((count - 10 * self.max_areas) * 4 // 6)

    def admit_area_cells(self, count: int, members: int) -> None:
        counted = max(members, MIN_AREA_MEMBERS)
        if count * counted > self.max_area_values:
            fitting = self.max_area_values // count
            cure = f"Ask for at most {fitting:,} members, or" if fitting >= MIN_AREA_MEMBERS else ""
            raise TooLarge(
                f"The areas span {count:,} cells of 1 km, which is too many: the limit "
                f"(max_area_values) is {self.max_area_values:,} cells times members, counting at "
                f"least {MIN_AREA_MEMBERS} members. {cure or 'Ask for'} fewer or smaller areas in "
                "one call."
            )

    def admit_members(self, options: Options) -> None:
        if options.members > self.max_members:
            raise TooLarge(
                f"{options.members:,} members are too many: the limit (max_members) is "
                f"{self.max_members:,}. Ask again with another seed to get more."
            )
