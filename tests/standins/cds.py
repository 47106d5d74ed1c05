"""A Climate Data Store on loopback that the real cdsapi can talk to.

    with serve_cds({"26_03": [date(2025, 1, 1)]}) as cds:
        ingest_ngcd(data_dir, CdsAccess(cds.key, cds.url), ...)

Its attributes may be changed between calls, to make it fail or recover.
"""

import datetime as dt
import itertools
import json
import random
import re
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standins.ngcd_files import file_name, ngcd_file, zipped

DATASET = "insitu-gridded-observations-nordic"
DATE_KEYS = ("year", "month", "day")

day_file = lru_cache(maxsize=32)(ngcd_file)


class Refusal(Exception):
    def __init__(self, status, title, **more):
        self.status, self.body = status, {"title": title, "status": status, **more}


@dataclass
class StandInCds:
    versions: dict[str, list[dt.date]]
    """The days in the catalogue, by version ("26_03")."""
    provisional: dict[str, list[dt.date]] | None = None
    """Likewise. Unless it is None, requests need the key `product_type`."""
    key: str = "00000000-stand-in-key-000000000000"
    url: str = ""
    licence_accepted: bool = True
    max_days: int = 366
    outage: tuple[str, int, float] | None = None
    """A pattern of paths, the status that they get, and how many times."""
    retry_after: str = "0"
    """Sent with a 429."""
    trickle: str | None = None
    """A pattern of paths whose answers come a byte at a time."""
    job_status: str = "successful"
    polls_queued: int = 0
    """How often each job is seen as accepted before it has `job_status`."""
    omitted: set[dt.date] = field(default_factory=set)
    extra_members: dict[str, bytes] = field(default_factory=dict)
    make_zip: Callable[[dict], bytes] | None = None
    """Replaces the zip that a request would get."""
    cut_downloads: float = 0
    """How many downloads stop half way."""
    garbage: bool = False
    jobs: dict[str, dict] = field(default_factory=dict)
    requests: list[dict] = field(default_factory=list)
    """Every request that became a job."""
    calls: list[str] = field(default_factory=list)

    @property
    def settings(self):
        """The service's settings that lead here."""
        return {"cds_url": self.url, "cds_key": self.key, "cds_retry_s": 0.01}

    def constraints(self):
        kinds = {"consolidated": self.versions, "provisional": self.provisional or {}}
        return [
            {
                "variable": ["mean_temperature", "precipitation"],
                "spatial_interpolation_method": ["type_1", "type_2"],
                "version": [version],
                "year": [month[:4]],
                "month": [month[4:]],
                "day": [f"{date:%d}" for date in days],
            }
            | ({} if self.provisional is None else {"product_type": [kind]})
            for kind, versions in kinds.items()
            for version, dates in versions.items()
            for month, days in itertools.groupby(sorted(dates), lambda date: f"{date:%Y%m}")
        ]

    def answer(self, method, path, token, body):
        """Return a status, and JSON or the bytes of a file."""
        self.calls.append(f"{method} {path}")
        if self.outage and re.search(self.outage[0], path) and self.outage[2] > 0:
            pattern, status, times = self.outage
            self.outage = pattern, status, times - 1
            raise Refusal(status, "rate limit exceeded" if status == 429 else "server error")
        match method, path.strip("/").split("/"):
            case "GET", ["api", "catalogue", "v1", "messages"]:
                return 200, {}
            case "GET", ["api", "catalogue" | "retrieve", "v1", _, name] if name == DATASET:
                return 200, {"id": DATASET}
            case "GET", ["api", "catalogue", "v1", "collections", _, "constraints.json"]:
                return 200, self.constraints()
            case "POST", ["api", "retrieve", "v1", "processes", _, "execution"]:
                self._authenticate(token)
                return 201, self._submit(json.loads(body)["inputs"])
            case _, ["api", "retrieve", "v1", "jobs", job_id, *rest] if job_id in self.jobs:
                self._authenticate(token)
                if method == "DELETE":
                    del self.jobs[job_id]
                    return 200, {"status": "dismissed"}
                return 200, self._results(job_id) if rest else self._status(job_id)
            case _, ["files", job_id, _] if job_id in self.jobs:
                content = self.jobs[job_id]["zip"]
                return 200, random.Random(0).randbytes(len(content)) if self.garbage else content
        raise Refusal(404, "not found")

    def _authenticate(self, token):
        if token != self.key:
            raise Refusal(401, "Authentication failed", detail=f"{token} is not a valid token")

    def _submit(self, request):
        if not self.licence_accepted:
            raise Refusal(403, "required licences not accepted")
        if not any(
            request.keys() == block.keys() and all({*request[k]} & {*block[k]} for k in block)
            for block in self.constraints()
        ):
            raise Refusal(400, "invalid request", detail="Not a valid combination of values")
        if len(requested_days(request)) > self.max_days:
            raise Refusal(403, "cost limits exceeded")
        job_id = str(uuid.uuid4())
        self.jobs[job_id] = {"request": request, "polls": 0}
        self.requests.append(request)
        return {"links": [{"rel": "monitor", "href": self._job_url(job_id)}]}

    def _status(self, job_id):
        job = self.jobs[job_id]
        job["polls"] += 1
        status = "accepted" if job["polls"] <= self.polls_queued else self.job_status
        return {"status": status, "links": [{"rel": "self", "href": self._job_url(job_id)}]}

    def _results(self, job_id):
        if self.job_status != "successful":
            raise Refusal(400, "The job has failed", traceback="The adaptor ran out of workers")
        job = self.jobs[job_id]
        job["zip"] = (self.make_zip or self._zip)(job["request"])
        href = f"{self.url.removesuffix('/api')}/files/{job_id}/result.zip"
        return {"asset": {"value": {"href": href, "file:size": len(job["zip"])}}}

    def _zip(self, request):
        version = request["version"][0].replace("_", ".")
        method = request["spatial_interpolation_method"][0]
        members = {
            file_name(date, version, method): day_file(date, version)
            for date in requested_days(request)
            if date not in self.omitted
        }
        return zipped(members | self.extra_members)

    def _job_url(self, job_id):
        return f"{self.url}/retrieve/v1/jobs/{job_id}"


def requested_days(request):
    return [dt.date(*map(int, parts)) for parts in itertools.product(*map(request.get, DATE_KEYS))]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        cds = self.server.cds
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path, token = self.path.partition("?")[0], self.headers.get("PRIVATE-TOKEN")
        try:
            status, reply = cds.answer(self.command, path, token, body)
        except Refusal as refusal:
            status, reply = refusal.status, refusal.body
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        if status == 429:
            self.send_header("Retry-After", cds.retry_after)
        self.end_headers()
        if self.command == "HEAD":
            return
        if isinstance(reply, bytes) and cds.cut_downloads > 0:
            cds.cut_downloads -= 1
            content = content[: len(content) // 2]
        with suppress(ConnectionError):  # tests kill clients
            while cds.trickle and re.search(cds.trickle, path):
                self.wfile.write(content[:1])
                content = content[1:]
                time.sleep(0.1)
            self.wfile.write(content)

    do_POST = do_HEAD = do_DELETE = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serve_cds(versions, **behaviour):
    cds = StandInCds(versions, **behaviour)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.cds = cds
        cds.url = f"http://127.0.0.1:{server.server_port}/api"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
        thread.start()
        try:
            yield cds
        finally:
            server.shutdown()
            thread.join()
