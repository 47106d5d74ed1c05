"""The Climate Data Store through cdsapi, without its endless waits and with errors in words."""

import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import cdsapi
import requests
from ecmwf.datastores.processing import DownloadError, LinkError, ProcessingFailedError

from ingest.archive.errors import writing_to
from ingest.ngcd.access import KEY_PAGE, CdsAccess
from ingest.ngcd.catalogue import Batch, Block
from ingest.ngcd.patience import Patience
from ingest.ngcd.session import BoundedSession, LongPause, Overdue
from nordrain.errors import NordrainError

DATASET = "insitu-gridded-observations-nordic"
DATASET_PAGE = f"https://cds.climate.copernicus.eu/datasets/{DATASET}"

logger = logging.getLogger(__name__)


class CdsError(NordrainError):
    """The CDS cannot be used, for now or until the operator acts."""


class JobFailed(CdsError):
    """One job came to nothing. Others may do better."""


class JobLost(JobFailed):
    """The CDS has forgotten the job or its result, or the job is another account's."""


class BatchTooLarge(CdsError):
    """The request is past the CDS's cost limit."""


class Cds:
    def __init__(self, access: CdsAccess, patience: Patience) -> None:
        self._access, self._patience = access, patience
        self._session = BoundedSession(patience.longest_pause_s)
        # The constructor fetches the site's notices and warns if it cannot. The next call says why.
        with warnings.catch_warnings(action="ignore", category=UserWarning), self._explained():
            self._client = cdsapi.Client(
                url=access.url,
                key=access.key,
                session=self._session,
                quiet=True,
                progress=False,
                wait_until_complete=False,
                timeout=patience.timeout_s,
                retry_max=patience.tries,
                sleep_max=patience.retry_s,
                info_callback=logger.debug,
                warning_callback=logger.warning,
                error_callback=logger.warning,
                debug_callback=lambda *_: None,  # its debug messages hold the key
            )

    def constraints(self) -> list[Block]:
        with self._explained():
            return self._client.client.get_collection(DATASET).constraints

    def submit(self, batch: Batch) -> str:
        """Return the id of the new job."""
        with self._explained():
            return self._client.retrieve(DATASET, batch.request).request_id

    def is_ready(self, job_id: str) -> bool:
        with self._explained():
            return self._client.client.get_remote(job_id).results_ready

    def download(self, job_id: str, path: Path) -> None:
        with writing_to(path.parent), self._explained():
            results = self._client.client.get_remote(job_id).get_results()
            try:
                results.download(str(path))
            # multiurl checks the size with an assert.
            except (DownloadError, AssertionError) as error:
                raise JobFailed(f"its download was incomplete ({self._quote(error)})") from None

    def cancel(self, job_id: str) -> None:
        """Free the job's place in the queue, if the CDS will."""
        with suppress(CdsError), self._explained():
            self._client.client.get_remote(job_id).delete()

    def close(self) -> None:
        self._session.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        # The causes are not chained: a reply could quote the key.
        try:
            with self._session.deadline(self._patience.call_s):
                yield
        except Overdue:
            raise CdsError(
                f"An answer from the CDS had not arrived whole after {self._patience.call_s:,g} s. "
                "Check the connection, or allow it longer, and run again: the job is kept."
            ) from None
        except LongPause as error:
            raise CdsError(
                f"The CDS asks not to be called for {math.ceil(error.pause_s / 60):,} min. "
                "Run again then."
            ) from None
        except requests.HTTPError as error:
            raise self._refusal(error) from None
        except ProcessingFailedError as error:
            raise JobFailed(self._quote(error)) from None
        except (requests.JSONDecodeError, AssertionError, KeyError, LinkError):
            raise CdsError(self._not_the_cds()) from None
        except requests.exceptions.ChunkedEncodingError:
            raise CdsError(
                f"The download from the CDS was cut short {self._patience.tries} times. "
                "Check the connection and run again: the job is kept."
            ) from None
        except requests.RequestException as error:
            raise CdsError(
                f"No answer from the CDS at {self._access.address} ({type(error).__name__}). "
                "Check the address and the network, and run again."
            ) from None

    def _refusal(self, error: requests.HTTPError) -> CdsError:
        response = error.response
        assert response is not None
        status = response.status_code
        # After its first line, the client's message has the title and the details of the reply.
        said = self._quote(str(error).partition("\n")[2] or response.reason)
        tries = f"{self._patience.tries} tries"
        if status == 401:
            return CdsError(
                f"The CDS refused the key ({said}). "
                f"Copy your personal access token from {KEY_PAGE}."
            )
        if status == 403 and "licence" in said.lower():
            return CdsError(
                "This account has not accepted NGCD's licence. Accept it once, at the foot of "
                f"{DATASET_PAGE}?tab=download, and run again."
            )
        if status == 403 and "cost limit" in said.lower():
            return BatchTooLarge(f"The CDS finds even one day too large a request ({said}).")
        if status == 429:
            return CdsError(f"The CDS is limiting requests (429, {tries}). Run again later.")
        if status >= 500:
            return CdsError(f"The CDS is out of order ({status} {said}, {tries}). Run again later.")
        if status in (403, 404) and "/jobs/" in response.url:
            return JobLost(said)
        if status == 404:
            return CdsError(self._not_the_cds())
        if status == 400:
            return JobFailed(said)
        return CdsError(f"The CDS refused the request ({status} {said}). See {DATASET_PAGE}.")

    def _not_the_cds(self) -> str:
        return (
            f"{self._access.address} does not answer as a CDS with the dataset {DATASET} would. "
            "Check the address: it should end in /api."
        )

    def _quote(self, said: object) -> str:
        return " ".join(str(said).replace(self._access.key, "***").split())[:300].rstrip(".")
