"""How much one call may ask for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Sizes past which a call is refused, before anything large is allocated."""

    max_gauges: int = 50_000
    max_points: int = 100_000
    max_background_points: int = 250_000
    max_members: int = 1_000
    max_values: int = 100_000_000
    """Cells or points, times the layers asked for: fields, quantiles, thresholds and members."""
