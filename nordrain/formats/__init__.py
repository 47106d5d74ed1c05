"""The ways to write an answer down: a dataset from `Downscaler` in, bytes out."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal, get_args

from nordrain.errors import InvalidInput

if TYPE_CHECKING:
    import xarray as xr

__all__ = ["FORMATS", "Content", "Format", "Kind", "formats_for", "kind_of"]

Kind = Literal["grid", "point", "area", "observation", "series"]
Content = bytes | memoryview
"""A whole file. NetCDF is a view of its library's buffer, which a copy would double."""

ROW_DIMS: dict[Kind, str] = {
    "point": "point",
    "area": "area",
    "observation": "observation",
    "series": "time",
}
"""Every kind but the grid is a table, with one row for each step along this dimension."""

_IN_WORDS: dict[Kind, str] = {
    "grid": "grids",
    "point": "points",
    "area": "areas",
    "observation": "gauge checks",
    "series": "series",
}


@dataclass(frozen=True)
class Format:
    """A file format. Its writer is the function `write` in the module of the same name."""

    name: str
    media_type: str
    suffixes: tuple[str, ...]
    kinds: tuple[Kind, ...] = get_args(Kind)
    """The kinds of answer that it can hold."""
    needs: tuple[str, ...] = ()
    """The fields that it cannot do without."""
    is_text: bool = False
    """Text is large and slow to make, so a service sets it a lower limit."""
    values_per_row: int = 0
    """How many values it repeats beside the fields of each place. They count towards that limit."""

    def admit(self, kind: Kind) -> None:
        """Refuse a kind of answer that it cannot hold. Needs no dataset, so it can come first."""
        if kind not in self.kinds:
            raise InvalidInput(
                f"{self.name} holds {', '.join(_IN_WORDS[held] for held in self.kinds)} only. "
                f"Ask for {_IN_WORDS[kind]} as one of {', '.join(formats_for(kind))}."
            )

    def write(self, dataset: "xr.Dataset") -> Content:
        """Return the whole file, made in memory. Safe to call from several threads at once."""
        self.admit(kind_of(dataset))
        if missing := [name for name in self.needs if name not in dataset]:
            raise InvalidInput(
                f"{self.name} needs {', '.join(missing)}. "
                "Add what is missing to fields, or leave fields out."
            )
        # Loaded on first use: matplotlib, GDAL and HDF5 are slow to import.
        return import_module(f"{__name__}.{self.name}").write(dataset)


FORMATS = {
    entry.name: entry
    for entry in (
        Format("json", "application/json", (".json",), is_text=True),
        Format("netcdf", "application/x-netcdf", (".nc",)),
        Format(
            "png",
            "image/png",
            (".png",),
            kinds=("grid",),
            needs=("wet_probability", "mean_mm", "nearest_gauge_km"),
        ),
        Format(
            "geotiff",
            "image/tiff; application=geotiff; profile=cloud-optimized",
            (".tif", ".tiff"),
            kinds=("grid",),
        ),
        Format(
            "covjson",
            "application/prs.coverage+json",
            (".covjson",),
            kinds=("grid", "point", "series"),
            is_text=True,
        ),
        Format("csv", "text/csv", (".csv",), is_text=True, values_per_row=8),
        Format(
            "geojson",
            "application/geo+json",
            (".geojson",),
            kinds=("grid", "point", "area", "observation"),
            is_text=True,
            values_per_row=8,
        ),
    )
}


def formats_for(kind: Kind) -> dict[str, Format]:
    """Return the formats that can hold this kind of answer, the default first."""
    return {name: entry for name, entry in FORMATS.items() if kind in entry.kinds}


def kind_of(dataset: "xr.Dataset") -> Kind:
    return next((kind for kind, dim in ROW_DIMS.items() if dim in dataset.dims), "grid")
