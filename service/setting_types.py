"""The settings that need more checking than a type gives. No message here repeats its input."""

import datetime as dt
import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, SecretStr
from pydantic_settings import NoDecode

MIN_KEY_LENGTH = 16


def _split(value: object) -> object:
    if not isinstance(value, str):
        return value
    return [item.strip() for item in value.split(",") if item.strip()]


def _key(key: SecretStr) -> SecretStr:
    if not re.fullmatch(rf"[!-~]{{{MIN_KEY_LENGTH},}}", key.get_secret_value()):
        raise ValueError(
            f"Each key needs {MIN_KEY_LENGTH} or more ASCII characters and no space. "
            "Make one with `openssl rand -hex 24`"
        )
    return key


def _origin(origin: str) -> str:
    if not re.fullmatch(r"\*|https?://[^/*\s]+", origin):
        raise ValueError("Write each origin as https://example.org, with no path, or give *")
    return origin.lower()


def _rate(rate: str) -> str:
    if not re.fullmatch(r"[1-9]\d{0,8}/(second|minute|hour|day)", rate):
        raise ValueError("Write it as 60/minute. The units are second, minute, hour and day")
    return rate


def _redis_url(url: SecretStr) -> SecretStr:
    from redis import ConnectionPool, RedisError

    try:
        ConnectionPool.from_url(url.get_secret_value()).make_connection()  # connects to nothing
        parts = urlsplit(url.get_secret_value())
        # A bare / ? or # in the password would make a host or a port of its beginning.
        if "@" not in parts.path + parts.query + parts.fragment:
            return url
    except (RedisError, TypeError, ValueError):
        pass
    raise ValueError("Write it as redis://:PASSWORD@HOST:6379/0, with the password percent-encoded")


def _web_url(url: str) -> str:
    if not re.fullmatch(r"https?://[^/\s]+\S*", url):
        raise ValueError("Write it as https://example.org/path")
    return url


def _bbox(value: object) -> object:
    if not isinstance(value, str) or value == "nordic":
        return value
    try:
        west, south, east, north = map(float, value.split(","))
    except ValueError:
        raise ValueError("Give west,south,east,north in degrees, or nordic") from None
    return west, south, east, north


def _iso_date(value: object) -> object:
    # pydantic would take digits for seconds since 1970.
    return dt.date.fromisoformat(value) if isinstance(value, str) else value


ApiKeys = Annotated[
    tuple[Annotated[SecretStr, AfterValidator(_key)], ...], NoDecode, BeforeValidator(_split)
]
Origins = Annotated[
    tuple[Annotated[str, AfterValidator(_origin)], ...], NoDecode, BeforeValidator(_split)
]
Rate = Annotated[str, AfterValidator(_rate)]
RedisUrl = Annotated[SecretStr, AfterValidator(_redis_url)]
WebUrl = Annotated[str, AfterValidator(_web_url)]
Date = Annotated[dt.date, BeforeValidator(_iso_date)]
Region = Annotated[
    tuple[float, float, float, float] | Literal["nordic"], NoDecode, BeforeValidator(_bbox)
]
FeedNames = Annotated[
    tuple[Literal["dmi", "fmi", "frost", "smhi"], ...], NoDecode, BeforeValidator(_split)
]
