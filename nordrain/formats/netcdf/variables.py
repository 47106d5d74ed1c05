"""Fields and coordinates as CF describes them."""

import netCDF4
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from nordrain.fields import Field

Dims = tuple[str, ...]

AMOUNT = "lwe_thickness_of_precipitation_amount"
# CF has no standard name for the other fields.
_AMOUNTS = ("mean_mm", "quantiles_mm", "members_mm")
# For each leading dimension of the list fields: its name in the file, its type and its attributes.
_LAYERS = {
    "quantile": ("quantile", "f8", {"long_name": "Quantile level", "units": "1"}),
    "threshold_mm": ("threshold", "f8", {"long_name": "Threshold of the amount", "units": "mm"}),
    "member": (
        "realization",
        "i4",
        {"long_name": "Member", "standard_name": "realization", "units": "1"},
    ),
}


def add_field(
    file: netCDF4.Dataset, values: xr.DataArray, field: Field, dims: Dims, tile: dict[str, int]
) -> netCDF4.Variable:
    """Define a field, and its levels if it is a list. The caller writes the values."""
    name = str(values.name)
    attributes = {"long_name": field.long_name, "units": field.units}
    if name in _AMOUNTS:
        attributes["standard_name"] = AMOUNT
        if "time" in dims:
            attributes["cell_methods"] = "time: sum"
    if field.layer:
        layer_dim, levels_name = _add_layer(file, values[field.layer])
        dims = (layer_dim, *dims)
        if levels_name != layer_dim:
            attributes["coordinates"] = levels_name
    chunks = [tile.get(dim, 1) for dim in dims]
    variable = file.createVariable(name, "f4", dims, fill_value=np.nan, chunksizes=chunks)
    variable.set_auto_maskandscale(False)
    variable.setncatts(attributes)
    return variable


def add_coordinate(
    file: netCDF4.Dataset, name: str, dim: str, values: NDArray, attributes: dict[str, str]
) -> None:
    file.createDimension(dim, len(values))
    variable = file.createVariable(name, values.dtype, (dim,))
    variable.setncatts(attributes)
    variable[:] = values


def _add_layer(file: netCDF4.Dataset, levels: xr.DataArray) -> tuple[str, str]:
    """Add the levels of a list field. Return their dimension and the variable that holds them."""
    name, dtype, attributes = _LAYERS[str(levels.name)]
    # Levels stay in the order asked, but CF lets only monotonic ones name their dimension.
    steps = np.diff(levels.values)
    dim = name if (steps > 0).all() or (steps < 0).all() else f"{name}_index"
    if name not in file.variables:  # two fields may share their levels
        add_coordinate(file, name, dim, levels.values.astype(dtype), attributes)
    return dim, name
