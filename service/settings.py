"""Every setting, read from `NORDRAIN_*` environment variables."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    Field,
    FilePath,
    NonNegativeInt,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from nordrain.errors import NordrainError
from nordrain.limits import Limits

PREFIX = "NORDRAIN_"


class Settings(BaseSettings):
    """Described in docs/settings.md."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65_535)] = 8000
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    data_dir: Annotated[Path, AfterValidator(Path.expanduser)] = Path("~/.local/share/nordrain")
    redis_url: SecretStr | None = None

    model_path: FilePath | None = None
    terrain_path: FilePath | None = None
    device: Annotated[str, Field(pattern=r"^(cpu|cuda(:\d+)?)$")] | None = None

    max_gauges: PositiveInt = Limits.max_gauges
    max_points: PositiveInt = Limits.max_points
    max_background_points: PositiveInt = Limits.max_background_points
    max_members: PositiveInt = Limits.max_members
    max_point_members: PositiveInt = Limits.max_point_members
    max_values: PositiveInt = Limits.max_values
    max_json_values: PositiveInt = 10_000_000
    default_json_cells: PositiveInt = 250_000
    max_body_bytes: PositiveInt = 40_000_000

    small_body_bytes: PositiveInt = 1_000_000
    small_values: PositiveInt = 250_000
    small_workers: PositiveInt = 2
    small_queue: NonNegativeInt = 128
    large_workers: PositiveInt = 1
    large_queue: NonNegativeInt = 16

    @property
    def limits(self) -> Limits:
        """The limits that the library enforces."""
        return Limits(**{limit.name: getattr(self, limit.name) for limit in fields(Limits)})


def load_settings(**overrides: Any) -> Settings:
    """Read the environment. An override wins over its variable, unless it is None."""
    given = {name: value for name, value in overrides.items() if value is not None}
    try:
        return Settings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        source = f"--{name}" if name in given else PREFIX + name.upper()
        raise NordrainError(f"{source} is {first['input']!r}. {first['msg']}.") from None
