"""Where the Climate Data Store is, and the key to it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from cdsapi.api import read_config

from nordrain.errors import InvalidInput

CDS_URL = "https://cds.climate.copernicus.eu/api"
KEY_PAGE = "https://cds.climate.copernicus.eu/profile"


@dataclass(frozen=True)
class CdsAccess:
    key: str = field(repr=False)
    url: str = CDS_URL

    def __post_init__(self) -> None:
        # A colon would switch cdsapi to the retired protocol, and requests quotes a header that
        # it cannot send in its error.
        if not re.fullmatch(r"[!-9;-~]+", self.key):
            raise InvalidInput(
                "The CDS key must be one word without a colon: keys of the form UID:KEY no longer "
                f"work. Copy your personal access token from {KEY_PAGE}."
            )
        if not self.url.startswith(("https://", "http://")):
            raise InvalidInput(f"The CDS address must be a URL, such as {CDS_URL}.")

    @property
    def address(self) -> str:
        """The URL as messages show it, without a mirror's user and password."""
        return re.sub(r"//[^/]*@", "//", self.url)

    @classmethod
    def find(cls, key: str | None = None, url: str | None = None) -> CdsAccess | None:
        """Fill in what is not given from cdsapi's own settings. None if there is no key."""
        rc_file = Path(os.environ.get("CDSAPI_RC", "~/.cdsapirc")).expanduser()
        saved = read_config(rc_file) if rc_file.is_file() else {}
        key = key or os.environ.get("CDSAPI_KEY") or saved.get("key")
        url = url or os.environ.get("CDSAPI_URL") or saved.get("url") or CDS_URL
        return cls(key.strip(), url.rstrip("/")) if key else None
