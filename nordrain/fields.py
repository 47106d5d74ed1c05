"""What an answer can hold, named and described once for every interface and format."""

from dataclasses import dataclass

MAX_AMOUNT_MM = 1000.0
QUANTITY = (
    "Precipitation as a gauge catches it: rain plus melted snow from 06 UTC to 06 UTC, "
    "not corrected for undercatch. Readings under 0.1 mm count as 0."
)


@dataclass(frozen=True)
class Field:
    long_name: str
    units: str
    layer: str | None = None
    """The leading dimension of a field that is a list."""


PARAMETERS = ("wet_probability", "gamma_shape", "gamma_scale_mm")
"""The fields that fix a place's distribution, in the order of `BernoulliGamma`."""
FIELDS = {
    "wet_probability": Field("Probability of more than 0 mm", "1"),
    "gamma_shape": Field("Gamma shape of the amount when wet", "1"),
    "gamma_scale_mm": Field("Gamma scale of the amount when wet", "mm"),
    "mean_mm": Field("Expected amount", "mm"),
    "quantiles_mm": Field("Quantile of the amount", "mm", "quantile"),
    "exceedance": Field("Probability of more than the threshold", "1", "threshold_mm"),
    "members_mm": Field("Amount in one plausible rain field", "mm", "member"),
    "nearest_gauge_km": Field("Distance to the nearest gauge used", "km"),
}
AREA_FIELDS = {
    "mean_mm": Field("Expected mean amount over the area", "mm"),
    "quantiles_mm": Field("Quantile of the area's mean amount", "mm", "quantile"),
    "exceedance": Field(
        "Probability that the area's mean passes the threshold", "1", "threshold_mm"
    ),
    "exceedance_anywhere": Field(
        "Probability of more than the threshold in any 1 km cell of the area", "1", "threshold_mm"
    ),
    "members_mm": Field("The area's mean amount in one plausible rain field", "mm", "member"),
    "nearest_gauge_km": Field("Mean distance over the area to the nearest gauge used", "km"),
}
