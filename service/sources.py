"""The outside sources, as the settings describe them."""

import datetime as dt

from pydantic import SecretStr

from ingest import feeds, ngcd
from ingest.ngcd.access import KEY_PAGE
from nordrain.providers import PROVIDERS
from service.settings import PREFIX, Settings

NO_CDS_KEY = (
    f"There is no key to the Climate Data Store. Set {PREFIX}CDS_KEY to the personal access "
    f"token from {KEY_PAGE}."
)


def gauge_feeds(settings: Settings) -> feeds.Feeds:
    urls = {name: getattr(settings, f"{name}_url") for name in PROVIDERS}
    urls |= dict.fromkeys(settings.feeds_off, "")
    given = {f"{name}_url": url for name, url in urls.items() if url is not None}
    return feeds.Feeds(**given, frost_client_id=_revealed(settings.frost_client_id))


def has_feeds(settings: Settings) -> bool:
    return len(gauge_feeds(settings).skipped()) < len(PROVIDERS)


def countries_left_out(settings: Settings) -> list[str]:
    """A sentence for each country whose feed is not asked."""
    return [
        f"{PROVIDERS[name].country} has no gauges: {name} is in {PREFIX}FEEDS_OFF."
        if name in settings.feeds_off
        else f"{PROVIDERS[name].country} has no gauges. {why}. Set {PREFIX}FROST_CLIENT_ID to it."
        for name, why in gauge_feeds(settings).skipped().items()
    ]


def fetch_gauges(
    settings: Settings, start: dt.date | None, end: dt.date | None, now: dt.datetime
) -> feeds.GaugeIngest:
    patience = feeds.Patience(backoff_s=settings.feed_retry_s)
    return feeds.ingest_gauges(
        settings.data_dir, start, end, feeds=gauge_feeds(settings), patience=patience, now=now
    )


def cds_access(settings: Settings) -> ngcd.CdsAccess | None:
    return ngcd.CdsAccess.find(_revealed(settings.cds_key), settings.cds_url)


def cds_patience(settings: Settings) -> ngcd.Patience:
    return ngcd.Patience(
        wait_s=settings.cds_wait_s, call_s=settings.cds_download_s, retry_s=settings.cds_retry_s
    )


def _revealed(secret: SecretStr | None) -> str | None:
    return None if secret is None else secret.get_secret_value()
