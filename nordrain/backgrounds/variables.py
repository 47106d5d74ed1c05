"""Which variable is the precipitation, and what its unit means."""

import re
from dataclasses import dataclass

import xarray as xr

from nordrain.backgrounds.refusals import invalid, quoted

_STANDARD_NAMES = {
    "precipitation_amount",
    "precipitation_flux",
    "lwe_precipitation_rate",
    "lwe_thickness_of_precipitation_amount",
}
_NAMES = re.compile(r"tp|pr|rr|mtpr|(avg_)?tprate|prate|apcp|tot_prec|precipitation_amount(_acc)?")
_WORDS = re.compile(r"precip|prcp|rain")

# A kilogram of water on a square metre is a millimetre deep.
_MILLIMETRES = {"mm": 1, "kgm-2": 1, "kg/m2": 1, "cm": 10, "m": 1000, "mofwaterequivalent": 1000}
_SECONDS = {"s": 1, "h": 3600, "hr": 3600, "hour": 3600, "d": 86_400, "day": 86_400, "24h": 86_400}


@dataclass(frozen=True)
class Unit:
    millimetres: float
    per_s: int | None = None
    """For a rate, the time that it is counted over."""


_UNITS = {amount: Unit(mm) for amount, mm in _MILLIMETRES.items()} | {
    spelling: Unit(mm, seconds)
    for amount, mm in _MILLIMETRES.items()
    for time, seconds in _SECONDS.items()
    for spelling in (f"{amount}/{time}", f"{amount}{time}-1")
}


def attribute(holder: xr.DataArray | xr.Dataset, name: str) -> str:
    """Return an attribute as text, or "". xarray moves some of them into the encoding."""
    return str(holder.attrs.get(name, holder.encoding.get(name, ""))).strip()


def description(variable: xr.DataArray) -> str:
    return f"{variable.name} {attribute(variable, 'long_name')[:500]}".lower()


def find_precipitation(dataset: xr.Dataset) -> xr.DataArray:
    """A total wins over its parts, such as convective precipitation."""
    fields = [field for field in dataset.data_vars.values() if field.ndim >= 2]
    totals = [
        field
        for field in fields
        if attribute(field, "standard_name") in _STANDARD_NAMES
        or _NAMES.fullmatch(str(field.name).lower())
    ]
    found = totals or [field for field in fields if _WORDS.search(description(field))]
    if len(found) > 1:
        names = quoted(*(field.name for field in found))
        raise invalid(f"Several variables could be the precipitation: {names}. Keep only one.")
    if not found:
        names = quoted(*(field.name for field in fields)) or "none"
        raise invalid(
            f"No grid of precipitation is there (grids found: {names}). Name the variable "
            "precipitation, or give it the standard_name precipitation_amount."
        )
    return found[0]


def unit_of(variable: xr.DataArray) -> Unit:
    text = attribute(variable, "units")
    spelling = re.sub(r"[\s*^.]", "", text).lower()
    if spelling not in _UNITS:
        cause = f"is in {quoted(text)}, which is not a known unit" if text else "has no units"
        raise invalid(
            f"{quoted(variable.name)} {cause}. Set its units attribute to mm, m or kg m-2, or to "
            "a rate such as mm/h or kg m-2 s-1."
        )
    return _UNITS[spelling]
