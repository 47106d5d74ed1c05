"""The connection to Redis. Every key of ours starts with `nordrain:`."""

from pydantic import SecretStr
from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry


def connect(url: SecretStr, timeout_s: float) -> Redis:
    """Return a client that opens connections as it needs them, and gives up without retrying."""
    return Redis.from_url(
        url.get_secret_value(),
        socket_timeout=timeout_s,
        socket_connect_timeout=timeout_s,
        retry=Retry(NoBackoff(), 0),
    )
