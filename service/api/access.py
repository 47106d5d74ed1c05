"""Who may call: the dependencies that guard a router. They run before the body is read."""

import hashlib
import hmac
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import APIKeyHeader, HTTPAuthorizationCredentials, HTTPBearer

from service.api.resources import resources_of

_BEARER = HTTPBearer(auto_error=False, description="An API key, if the service has any.")
_HEADER = APIKeyHeader(name="X-API-Key", auto_error=False, description="The same, as a header.")


async def identify(
    request: Request,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)],
    header: Annotated[str | None, Depends(_HEADER)],
) -> str:
    """Name the caller by a digest of their key, or by their address if the service has no keys."""
    keys = resources_of(request).settings.api_keys
    if not keys:
        return request.client.host if request.client else "unknown"
    # Digests are of one length, and every key is compared, so the time taken gives nothing away.
    offered = _digest(header or (bearer.credentials if bearer else ""))
    if not sum(hmac.compare_digest(offered, _digest(key.get_secret_value())) for key in keys):
        raise HTTPException(
            401,
            "The API key is missing or wrong. Send it as `Authorization: Bearer KEY`.",
            {"WWW-Authenticate": "Bearer"},
        )
    return f"key-{offered[:16]}"


async def limit_rate(request: Request, caller: Annotated[str, Depends(identify)]) -> None:
    if rate_limit := resources_of(request).rate_limit:
        await rate_limit.admit(caller)


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
