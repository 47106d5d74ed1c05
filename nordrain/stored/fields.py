"""From the stored parameters to the fields that were asked for."""

from collections.abc import Iterable, Mapping
from typing import TypedDict

import numpy as np
import torch
import xarray as xr
from numpy.typing import NDArray

from nordrain.distributions import BernoulliGamma
from nordrain.fields import FIELDS, PARAMETERS
from nordrain.inference.layers import labelled
from nordrain.options import Options

STORED_FIELDS = (*PARAMETERS, "nearest_gauge_km")
"""What is stored of each cell. Means, quantiles and exceedances follow from these."""

Values = NDArray[np.float32]


class Choices(TypedDict, total=False):
    """As for `Downscaler`. Members need the model, and so cannot be had from a stored map."""

    quantiles: Iterable[float]
    thresholds_mm: Iterable[float]
    fields: Iterable[str] | None


@torch.inference_mode()
def derive(parameters: Values, options: Options) -> dict[str, Values]:
    """Return each field as [layer][place], from [parameter][place] with no NaN in it."""
    stored = dict(zip(STORED_FIELDS, parameters[:, None], strict=True))
    rain = BernoulliGamma(*(torch.from_numpy(values) for values in parameters[:3, None]))
    recipes = {
        "mean_mm": lambda: rain.mean_mm,
        "quantiles_mm": lambda: rain.quantile_mm(np.array(options.quantiles)[:, None]),
        "exceedance": lambda: rain.exceedance(torch.tensor(options.thresholds_mm)[:, None]),
    }
    return {
        name: stored[name] if name in stored else recipes[name]().numpy() for name in options.fields
    }


def derive_masked(parameters: Values, options: Options) -> dict[str, Values]:
    """Return each field as [layer][...], from [parameter][...] that is NaN where masked."""
    flat = parameters.reshape(len(STORED_FIELDS), -1)
    known = np.flatnonzero(~np.isnan(flat[0]))
    fields: dict[str, Values] = {}
    # In blocks, since the working memory is many times that of the result.
    for block in np.array_split(known, len(known) * options.layer_count // 2**20 + 1):
        for name, values in derive(flat[:, block], options).items():
            if name not in fields:
                fields[name] = np.full((len(values), flat.shape[1]), np.nan, np.float32)
            fields[name][:, block] = values
    return {name: values.reshape(-1, *parameters.shape[1:]) for name, values in fields.items()}


def as_dataset(fields: Mapping[str, Values], dims: tuple[str, ...], options: Options) -> xr.Dataset:
    """Label the fields of `derive`. Only the lists keep their axis of layers."""
    values = {name: each if FIELDS[name].layer else each[0] for name, each in fields.items()}
    return labelled(values, dims, options)


def for_points(options: Options) -> Options:
    """A point always says how far the nearest gauge is."""
    if "nearest_gauge_km" in options.fields:
        return options
    fields = (*options.fields, "nearest_gauge_km")
    return Options(options.quantiles, options.thresholds_mm, fields=fields)
