"""Hindcasts as jobs: send one, watch it, fetch its result, cancel it."""

import asyncio
import threading
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import FileResponse

from ingest.archive import ArchiveError
from nordrain.cancellation import stop_if_cancelled
from nordrain.errors import invalid
from service.api import access
from service.api.hindcast_schemas import ON_A_JOB, ON_CANCEL, ON_RESULT, ON_SUBMIT, PARTS, JobStatus
from service.api.multipart import is_upload, read_upload
from service.api.problems import problem
from service.api.resources import Resources, resources_of
from service.api.uploads import Message
from service.choices import read_text
from service.freshness import utc_now
from service.hindcasts.choices import HindcastChoices
from service.hindcasts.formats import DOWNLOADS
from service.hindcasts.jobs import Job, JobStore, Order
from service.hindcasts.plan import Inputs, plan_product
from service.hindcasts.vetting import vet
from service.prediction import GaugeFiles
from service.worker.records import Records

PATH = "/v1/hindcasts"
LATER = {"Retry-After": "60"}
PRIVATE = {"Cache-Control": "no-store"}
NO_WORKER = "No worker is running. Start `nordrain worker`, or `nordrain serve --with-worker`."
NO_JOB = "There is no such job for this key. It may have been cancelled, or have expired."

_admitting = threading.Lock()

router = APIRouter(prefix=PATH)


async def _owner(request: Request, caller: Annotated[str, Depends(access.identify)]) -> str | None:
    """Without keys, the id alone opens a job: a caller's address may change while it runs."""
    return caller if resources_of(request).settings.api_keys else None


Owner = Annotated[str | None, Depends(_owner)]


@router.post("", status_code=202, summary="Start a hindcast", operation_id="hindcast", **ON_SUBMIT)
async def submit(request: Request, owner: Owner) -> Response:
    """Many days as maps, or with `areas` as catchment series."""
    shared = resources_of(request)
    heartbeat = await asyncio.to_thread(Records(shared.settings.data_dir).heartbeat)
    if not (heartbeat and heartbeat.is_recent(utc_now())):
        raise HTTPException(503, NO_WORKER, LATER)
    formats = request.query_params.getlist("f") or ["netcdf"]
    async with shared.uploads.receive(request) as message:
        lane = shared.lanes.for_reading(message.body)
        status = await lane.run(lambda: _add(shared, message, formats, owner), request.receive)
    return _reply(status, 202, Location=f"{PATH}/{status.id}")


@router.get("/{id}", summary="A hindcast's progress", operation_id="hindcast_status", **ON_A_JOB)
def status(request: Request, id: str, owner: Owner) -> Response:
    jobs = resources_of(request).jobs
    job = jobs.find(id, owner)
    return _reply(_status(id, job, jobs)) if job else problem(404, NO_JOB)


@router.get(
    "/{id}/result", summary="A hindcast's result", operation_id="hindcast_result", **ON_RESULT
)
def result(request: Request, id: str, owner: Owner) -> Response:
    """The file. `Range` resumes a download."""
    if not (job := resources_of(request).jobs.find(id, owner)):
        return problem(404, NO_JOB)
    if (state := job.state()).state != "done":
        return problem(409, state.error or f"The job is {state.state}. Wait until it is done.")
    _, media_type, name = DOWNLOADS[job.order.format]
    return FileResponse(job.result, headers=PRIVATE, media_type=media_type, filename=name)


@router.delete(
    "/{id}",
    status_code=204,
    summary="Cancel a hindcast",
    operation_id="hindcast_cancel",
    **ON_CANCEL,
)
def cancel(request: Request, id: str, owner: Owner) -> Response:
    """Stop the job if it is running, and delete its input and its result."""
    if not (job := resources_of(request).jobs.find(id, owner)):
        return problem(404, NO_JOB)
    job.remove()
    return Response(status_code=204)


def _add(shared: Resources, message: Message, formats: list[Any], owner: str | None) -> JobStatus:
    settings, jobs = shared.settings, shared.jobs
    choices = read_text(HindcastChoices, message.query)
    files, others = _read_files(message)
    inputs = Inputs(files, **others)
    product = plan_product(inputs, choices, settings)
    offered = [name for name, each in DOWNLOADS.items() if each.suffix in product.suffixes]
    if len(formats) > 1 or formats[0] not in offered:
        raise invalid("f", f"must be one of {', '.join(offered)} for this hindcast.")
    model = shared.models.get(choices.model).version
    contents = [*(content for _, content in files), others.get("stations", b"")]
    vet(inputs, contents, choices, product, settings)
    stop_if_cancelled()  # a job whose id nobody has got could be neither fetched nor deleted
    order = Order(owner=owner, created_at=utc_now(), model=model, format=formats[0])
    with _admitting:
        if sum(job.order.owner == owner for job in jobs.all()) >= settings.max_hindcasts:
            limit = f"The limit (max_hindcasts) is {settings.max_hindcasts} jobs, done ones too."
            raise HTTPException(429, f"{limit} DELETE one, or wait until it expires.", LATER)
        try:
            return _status(*jobs.add(order, choices, files, **others), jobs)
        except ArchiveError:
            raise HTTPException(503, "The service's disk is full or closed to it.", LATER) from None


def _read_files(message: Message) -> tuple[list[tuple[str, bytes]], dict[str, Any]]:
    """Return the gauge files, and the other parts by name."""
    if not is_upload(message):
        return [("", message.body)] if message.body else [], {}
    parts: dict[str, Any] = read_upload(message, PARTS)
    return list(parts.pop("observations", GaugeFiles([])).sources), parts


def _status(id: str, job: Job, jobs: JobStore) -> JobStatus:
    state = job.state()
    return JobStatus(
        id=id,
        model=job.order.model,
        created_at=job.order.created_at.replace(microsecond=0),
        expires_at=jobs.expires_at(state).replace(microsecond=0),
        result=f"{PATH}/{id}/result" if state.state == "done" else None,
        **state.model_dump(exclude={"format_version", "at"}),
    )


def _reply(status: JobStatus, code: int = 200, **headers: str) -> Response:
    content = status.model_dump_json(exclude_none=True)
    return Response(content, code, PRIVATE | headers, "application/json")
