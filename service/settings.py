"""Every setting, read from `NORDRAIN_*` environment variables."""

from dataclasses import fields
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import unquote, urlsplit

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
from service.setting_types import ApiKeys, Date, FeedNames, Origins, Rate, RedisUrl, Region, WebUrl

PREFIX = "NORDRAIN_"

Seconds = Annotated[float, Field(gt=0, le=86_400)]
Days = Annotated[int, Field(ge=1, le=36_500)]


class Settings(BaseSettings):
    """Described in docs/settings.md. A SecretStr is kept out of errors and logs."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65_535)] = 8000
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["auto", "json", "text"] = "auto"

    api_keys: ApiKeys = ()
    allow_anonymous: bool = False
    public_days: bool = False
    published_host: str | None = None
    cors_origins: Origins = ()
    rate_limit: Rate | None = None

    data_dir: Annotated[Path, AfterValidator(Path.expanduser)] = Path("~/.local/share/nordrain")
    redis_url: RedisUrl | None = None
    redis_timeout_s: Seconds = 0.25

    cache_lifetime_s: Annotated[int, Field(ge=0, le=86_400)] = 600
    cache_bytes: PositiveInt = 128_000_000
    cache_entry_bytes: PositiveInt = 8_000_000
    cache_geotiff_bytes: PositiveInt = 128_000_000
    loaded_days_bytes: PositiveInt = 256_000_000

    model_path: FilePath | None = None
    model_poll_s: Seconds = 2
    max_loaded_models: PositiveInt = 4
    terrain_path: FilePath | None = None
    device: Annotated[str, Field(pattern=r"^(cpu|cuda(:\d+)?)$")] | None = None

    feeds_off: FeedNames = ()
    frost_client_id: SecretStr | None = None
    dmi_url: WebUrl | None = None
    fmi_url: WebUrl | None = None
    frost_url: WebUrl | None = None
    smhi_url: WebUrl | None = None
    feed_retry_s: Seconds = 1

    cds_key: SecretStr | None = None
    cds_url: WebUrl | None = None
    cds_wait_s: Seconds = 3600
    cds_download_s: Seconds = 3600
    cds_retry_s: Seconds = 10
    ngcd_method: Literal["type_1", "type_2"] | None = None
    ngcd_since: Date | None = None

    worker_poll_s: Annotated[float, Field(gt=0, le=30)] = 10
    gauges_every_hours: Annotated[int, Field(ge=1, le=24)] = 3
    backfill_days: Days = 30
    redo_days: Annotated[int, Field(ge=0, le=100)] = 3
    analysis_bbox: Region = "nordic"
    analysis_resolution_km: Annotated[int, Field(ge=1, le=100)] = 1
    keep_analyses_days: Days | None = None
    retrain_every_days: Days | None = None
    retrain_config: str = "archive"
    retrain_minutes: Annotated[float, Field(gt=0, le=100_000)] | None = None
    hindcast_lifetime_s: Annotated[int, Field(ge=1, le=30 * 86_400)] = 86_400

    max_gauges: PositiveInt = Limits.max_gauges
    max_points: PositiveInt = Limits.max_points
    max_background_points: PositiveInt = Limits.max_background_points
    max_background_cells: PositiveInt = Limits.max_background_cells
    max_background_values: PositiveInt = Limits.max_background_values
    max_members: PositiveInt = Limits.max_members
    max_point_members: PositiveInt = Limits.max_point_members
    max_values: PositiveInt = Limits.max_values
    max_areas: PositiveInt = Limits.max_areas
    max_area_vertices: PositiveInt = Limits.max_area_vertices
    max_area_values: PositiveInt = Limits.max_area_values
    max_series_days: Days = 366
    max_hindcasts: PositiveInt = 8
    max_hindcast_days: Days = 15_000
    max_hindcast_rows: PositiveInt = 20_000_000
    max_hindcast_values: PositiveInt = 2_500_000_000
    max_hindcast_memory_bytes: PositiveInt = 4_000_000_000
    max_json_values: PositiveInt = 10_000_000
    default_json_cells: PositiveInt = 250_000
    max_body_bytes: PositiveInt = 40_000_000
    max_upload_bytes: PositiveInt = 200_000_000
    upload_timeout_s: Seconds = 120
    max_unsent_bytes: PositiveInt = 800_000_000
    send_timeout_s: Seconds = 60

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

    @property
    def days_need_key(self) -> bool:
        return bool(self.api_keys) and not self.public_days

    @property
    def secrets(self) -> set[str]:
        """The texts that no log may hold."""
        values = [*dict(self).values(), *self.api_keys]
        texts = {value.get_secret_value() for value in values if isinstance(value, SecretStr)}
        if self.redis_url and (password := urlsplit(self.redis_url.get_secret_value()).password):
            texts |= {password, unquote(password)}
        return texts - {""}

    def check_exposure(self) -> None:
        """Refuse to open the service to a network by accident."""
        host = self.published_host or self.host
        if not (self.api_keys or self.allow_anonymous or _is_loopback(host)):
            raise NordrainError(
                f"On {host}, other machines could use this service without a key. "
                f"Set {PREFIX}API_KEYS, or {PREFIX}ALLOW_ANONYMOUS=true to let anyone in."
            )


def load_settings(**overrides: Any) -> Settings:
    """Read the environment. An override wins over its variable, unless it is None."""
    given = {name: value for name, value in overrides.items() if value is not None}
    try:
        return Settings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        source = f"--{name}" if name in given else PREFIX + name.upper()
        is_secret = SecretStr.__name__ in str(Settings.model_fields[name].annotation)
        value = "not usable" if is_secret else repr(first["input"])
        cure = first["msg"].removeprefix("Value error, ")
        raise NordrainError(f"{source} is {value}. {cure}.") from None


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
