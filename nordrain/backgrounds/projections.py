"""A grid's projection, from its attributes.

PROJ opens the files and URLs that a definition names. So it is never handed a file's own text:
only numbers, EPSG codes and proj4 terms from a fixed list.
"""

import re

import numpy as np
import xarray as xr
from pyproj import CRS
from pyproj.exceptions import CRSError

from nordrain.backgrounds.refusals import invalid, quoted
from nordrain.backgrounds.variables import attribute

_TEXT_ATTRIBUTES = (
    "proj4",
    "proj4_string",
    "proj4text",
    "projdef",
    "crs_wkt",
    "spatial_ref",
    "crs",
)
_CF_WORDS = ("grid_mapping_name", "sweep_angle_axis", "fixed_angle_axis")
_PROJ4_TERM = re.compile(
    r"\+?(proj|o_proj|ellps|datum|units|to_meter|zone|south|no_defs|wktext|type|towgs84|pm|sweep"
    r"|(o_)?(lat|lon)_(\d|ts|p)|lonc|alpha|gamma|[xyk]_0|[abefhkR]|rf|es)(=[\w.,+-]+)?"
)
# On its own, or as the last entry of WKT, where it names the whole.
_EPSG = re.compile(r'^(?:\+init=)?epsg:(\d{4,6})$|"epsg",\s*"?(\d{4,6})"?\]\s*\]$', re.IGNORECASE)
_CURE = "Give a CF grid_mapping, a proj4 attribute, or 2-D lat and lon."


def find_projection(dataset: xr.Dataset, variable: xr.DataArray) -> CRS:
    name = attribute(variable, "grid_mapping").partition(":")[0]
    # A variable that is taken out of a dataset may keep its mapping but lose the name of it.
    mappings = [dataset[name]] if name in dataset.variables else list(variable.coords.values())
    holders: list[xr.DataArray | xr.Dataset] = [*mappings, variable, dataset]
    texts = [text for at in holders for key in _TEXT_ATTRIBUTES if (text := attribute(at, key))]
    try:
        for mapping in mappings:
            if "grid_mapping_name" in mapping.attrs:
                return _from_cf(mapping)
        if texts:
            return _from_text(texts[0])
    except (CRSError, KeyError, IndexError, TypeError, ValueError) as error:
        raise invalid(
            f"The grid's projection is incomplete, unknown, or names another file. {_CURE}"
        ) from error
    raise invalid(f"Nothing says where the cells of {quoted(variable.name)} lie. {_CURE}")


def _from_cf(mapping: xr.DataArray) -> CRS:
    numbers = {
        key: np.asarray(value).tolist()
        for key, value in mapping.attrs.items()
        if np.asarray(value).dtype.kind in "iuf" and not key.endswith(("name", "wkt", "ref"))
    }
    words = {key: attribute(mapping, key) for key in _CF_WORDS if key in mapping.attrs}
    return CRS.from_cf(numbers | words)


def _from_text(text: str) -> CRS:
    if code := _EPSG.search(text):
        return CRS.from_epsg(code[1] or code[2])
    terms = text.split()
    if not all(_PROJ4_TERM.fullmatch(term) for term in terms):
        raise CRSError("not a plain proj4 definition")
    return CRS.from_proj4(" ".join(f"+{term.removeprefix('+')}" for term in terms))
