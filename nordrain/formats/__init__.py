"""The ways to write an answer down: a dataset from `Downscaler` in, bytes out."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from nordrain.errors import InvalidInput

if TYPE_CHECKING:
    import xarray as xr

__all__ = ["FORMATS", "Format"]


@dataclass(frozen=True)
class Format:
    """A file format. Its writer is the function `write` in the module of the same name."""

    name: str
    media_type: str
    suffixes: tuple[str, ...]
    needs: tuple[str, ...] = ()
    """The fields that it cannot do without."""
    takes_points: bool = True

    def write(self, dataset: "xr.Dataset") -> bytes:
        """Return the whole file. Safe to call from several threads at once."""
        if "point" in dataset.dims and not self.takes_points:
            raise InvalidInput(f"{self.name} holds grids only. Ask for points as json.")
        if missing := [name for name in self.needs if name not in dataset]:
            raise InvalidInput(
                f"{self.name} needs {', '.join(missing)}. "
                "Add what is missing to fields, or leave fields out."
            )
        # Loaded on first use: matplotlib and HDF5 are slow to import, and most calls need neither.
        return import_module(f"{__name__}.{self.name}").write(dataset)


FORMATS = {
    entry.name: entry
    for entry in (
        Format("json", "application/json", (".json",)),
        Format("netcdf", "application/x-netcdf", (".nc",)),
        Format(
            "png",
            "image/png",
            (".png",),
            needs=("wet_probability", "mean_mm", "nearest_gauge_km"),
            takes_points=False,
        ),
    )
}
