"""The state of a data directory, in words for its operator. Nothing here writes or connects."""

import datetime as dt
from collections.abc import Callable, Iterator

from ingest.archive import analysis_days, ngcd_days
from ingest.readings import gauge_days
from ingest.wording import describe_days
from nordrain.errors import NordrainError
from nordrain.providers import PROVIDERS
from service.freshness import Freshness, utc_now
from service.models import Models, open_store
from service.settings import Settings
from service.worker.jobs import JOB_NAMES, switched_off
from service.worker.records import Records
from service.worker.retraining import Retraining


def describe(settings: Settings) -> dict[str, list[str]]:
    """Return lines by title. A file that cannot be read costs only its own section."""
    sections: dict[str, Callable[[Settings], Iterator[str]]] = {
        "Model": _model,
        "Maps": _maps,
        "Gauges": _gauges,
        "NGCD": _ngcd,
        "Worker": _worker,
        "Last errors": _errors,
        "Off": _off,
    }
    described = {"Data": [str(settings.data_dir)]}
    for title, section in sections.items():
        lines = described.setdefault(title, [])
        try:
            lines.extend(section(settings))
        except NordrainError as error:
            lines.append(str(error))
    return described


def _model(settings: Settings) -> Iterator[str]:
    in_use, store = Models.load(settings).in_use, open_store(settings)
    source = "NORDRAIN_MODEL_PATH" if in_use.source == "setting" else in_use.source
    yield f"{in_use.downscaler.version} ({source})"
    if in_use.problem:
        yield in_use.problem
        return
    offer = Records(settings.data_dir).read(Retraining.name).memo.get("version")
    if offer in store.versions() and offer not in store.history():
        yield f"A retrained model is on offer: nordrain models promote {offer}"


def _maps(settings: Settings) -> Iterator[str]:
    store = analysis_days(settings.data_dir)
    yield describe_days(store.dates())
    freshness = Freshness.of(settings.data_dir)
    if freshness.latest:
        info = store.info(freshness.latest)
        yield (
            f"{freshness.latest} ended {freshness.age_s / 3600:,.1f} hours ago: "
            f"{'final' if info['final'] else 'provisional'}, revision {info['revision']}, "
            f"by {info['model']}"
        )
        if freshness.problem:
            yield "The next map is late."


def _gauges(settings: Settings) -> Iterator[str]:
    store = gauge_days(settings.data_dir)
    yield describe_days(dates := store.dates())
    if dates:
        day = store.read(dates[-1])
        counts = [
            f"{PROVIDERS[name].country} {len(source.readings):,}"
            for name, source in day.sources.items()
        ]
        yield f"{day.date}, as fetched {_at(day.fetched_at)}: {', '.join(counts)}"


def _ngcd(settings: Settings) -> Iterator[str]:
    store = ngcd_days(settings.data_dir)
    yield describe_days(dates := store.dates())
    if dates and (edition := store.edition(dates[-1])):
        yield f"{dates[-1]} is {edition.method}, {edition}"


def _worker(settings: Settings) -> Iterator[str]:
    records = Records(settings.data_dir)
    if (heartbeat := records.heartbeat()) is None:
        yield "has never run here. Start `nordrain worker`, or `nordrain serve --with-worker`."
        return
    alive = heartbeat.is_recent(utc_now())
    yield f"{'running' if alive else 'not running'}, last seen {_at(heartbeat.at)}"
    if alive and heartbeat.problem:
        yield heartbeat.problem
    for name in JOB_NAMES:
        record = records.read(name)
        if record.finished:
            yield f"{name}: {'failed' if record.failures else 'ran'} {_at(record.finished)}"
            yield from (f"  {line}" for line in record.summary.splitlines())
        elif record.started:
            yield f"{name}: {'begun' if alive else 'interrupted, begun'} {_at(record.started)}"


def _errors(settings: Settings) -> Iterator[str]:
    for name in JOB_NAMES:
        record = Records(settings.data_dir).read(name)
        if record.errors_at:
            yield f"{name}, {_at(record.errors_at)}{'' if record.failures else ', since cured'}:"
            yield from (f"  {error}" for error in record.errors)


def _off(settings: Settings) -> Iterator[str]:
    # The worker's own word, since its settings need not be those of this shell.
    heartbeat = Records(settings.data_dir).heartbeat()
    yield from switched_off(settings) if heartbeat is None else heartbeat.off


def _at(moment: dt.datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
