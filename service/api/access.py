"""Who may call: the dependencies that guard a router. They run before the body is read."""

import hashlib
import hmac
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import APIKeyHeader, APIKeyQuery, HTTPAuthorizationCredentials, HTTPBearer

from service.api.resources import resources_of

KEY_PARAMETER = "key"

_BEARER = HTTPBearer(auto_error=False, description="An API key, if the service has any.")
_HEADER = APIKeyHeader(name="X-API-Key", auto_error=False, description="The same, as a header.")
_QUERY = APIKeyQuery(
    name=KEY_PARAMETER,
    auto_error=False,
    description="The same, for a map that cannot send headers. Stored days and tiles only.",
)

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
Header = Annotated[str | None, Depends(_HEADER)]


async def identify(request: Request, bearer: Bearer, header: Header) -> str:
    """Name the caller by a digest of their key, or by their address if the service has no keys."""
    caller = _key_holder(request, header or (bearer.credentials if bearer else None))
    if caller is None and resources_of(request).settings.api_keys:
        raise _refusal("`Authorization: Bearer KEY`")
    return caller or _address(request)


async def limit_rate(request: Request, caller: Annotated[str, Depends(identify)]) -> None:
    if rate_limit := resources_of(request).rate_limit:
        await rate_limit.admit(caller)


async def admit_reader(
    request: Request, bearer: Bearer, header: Header, query: Annotated[str | None, Depends(_QUERY)]
) -> None:
    """Guard the stored days, which may be public, and whose readers may have only a URL."""
    caller = _key_holder(request, header or (bearer.credentials if bearer else None) or query)
    if caller is None and resources_of(request).settings.days_need_key:
        raise _refusal(f"`Authorization: Bearer KEY`, or add `{KEY_PARAMETER}=KEY` to the query")
    await limit_rate(request, caller or _address(request))


def _key_holder(request: Request, offered_key: str | None) -> str | None:
    """Name the caller by a digest of their key, if it is one of the service's."""
    keys = resources_of(request).settings.api_keys
    # Digests are of one length, and every key is compared, so the time taken gives nothing away.
    offered = _digest(offered_key or "")
    matches = sum(hmac.compare_digest(offered, _digest(key.get_secret_value())) for key in keys)
    return f"key-{offered[:16]}" if matches else None


def _address(request: Request) -> str:
    return request.client.host if request.client else "unknown"


def _refusal(how: str) -> HTTPException:
    detail = f"The API key is missing or wrong. Send it as {how}."
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
