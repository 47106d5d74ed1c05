"""The header in which a provider asks for a pause."""

import datetime as dt
from email.utils import parsedate_to_datetime


def retry_after_s(header: str) -> float:
    """Read a Retry-After header, which holds seconds or a date. Anything else asks for nothing."""
    if header.isdecimal():
        return float(header)
    try:
        moment = parsedate_to_datetime(header)
    except (OverflowError, ValueError):
        return 0
    moment = moment.replace(tzinfo=moment.tzinfo or dt.UTC)
    return max((moment - dt.datetime.now(dt.UTC)).total_seconds(), 0)
