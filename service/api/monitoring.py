"""The calls that say how the service is doing."""

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from service.api import schemas
from service.api.access import identify
from service.api.resources import Resources, resources_of

REDIS_DOWN = "Redis is down. Answers are not cached, and each replica counts its own rate limits."

router = APIRouter()


@router.get("/healthz", summary="Liveness", operation_id="health")
async def health() -> schemas.Health:
    return schemas.Health()


@router.get("/readyz", summary="Readiness", operation_id="readiness")
async def readiness(request: Request) -> schemas.Readiness:
    """200 whenever predictions work. The port opens only once the model is loaded and warmed."""
    shared = resources_of(request)
    in_use, problems = shared.models.in_use, _problems(shared)
    freshness = shared.freshness
    warnings = [problem for problem in problems.values() if problem]
    return schemas.Readiness(
        status="degraded" if warnings else "ready",
        model=in_use.downscaler.version,
        model_source=in_use.source,
        redis="off" if shared.redis is None else "down" if problems["redis"] else "up",
        latest_day=freshness.latest,
        data_age_hours=round(freshness.age_s / 3600, 1) if freshness.latest else None,
        warnings=warnings,
    )


@router.get(
    "/metrics",
    summary="Metrics for Prometheus",
    operation_id="metrics",
    response_class=PlainTextResponse,
    dependencies=[Depends(identify)],
)
async def metrics(request: Request) -> Response:
    shared = resources_of(request)
    metrics, in_use = shared.metrics, shared.models.in_use
    metrics.model.info({"version": in_use.downscaler.version, "source": in_use.source})
    metrics.upload_bytes.set(shared.uploads.held_bytes)
    metrics.cache_bytes.set(sum(cache.held_bytes for cache in shared.caches_in_memory))
    metrics.data_age.set(shared.freshness.age_s)
    for lane in shared.lanes:
        metrics.lane_work.labels(lane.name).set(lane.admitted)
    for part, problem in _problems(shared).items():
        metrics.degraded.labels(part).set(problem is not None)
    return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _problems(shared: Resources) -> dict[str, str | None]:
    """For each part that the service can do without, what is wrong with it."""
    return {
        "daily_map": shared.freshness.problem,
        "model_store": shared.models.in_use.problem,
        "redis": REDIS_DOWN if shared.redis and not shared.redis.up else None,
    }
