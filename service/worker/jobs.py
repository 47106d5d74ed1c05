"""Which jobs the settings ask for."""

from service import sources
from service.models import Models
from service.settings import PREFIX, Settings
from service.worker.analysis import Analysis
from service.worker.gauges import GaugeFetch
from service.worker.hindcasts import Hindcasts
from service.worker.ngcd import NgcdUpdate
from service.worker.retraining import Retraining
from service.worker.schedule import Job

JOB_NAMES = (GaugeFetch.name, Analysis.name, NgcdUpdate.name, Retraining.name, Hindcasts.name)


def choose_jobs(settings: Settings, models: Models) -> list[Job]:
    """Raises a NordrainError for a setting that no job could work with."""
    jobs: list[Job] = [Analysis(settings, models), Hindcasts(settings)]
    if sources.has_feeds(settings):
        jobs.append(GaugeFetch(settings))
    if access := sources.cds_access(settings):
        jobs.append(NgcdUpdate(settings, access))
    if settings.retrain_every_days:
        jobs.append(Retraining(settings, models, settings.retrain_every_days))
    return jobs


def switched_off(settings: Settings) -> list[str]:
    """A sentence for each thing that a worker with these settings leaves undone."""
    off = sources.countries_left_out(settings)
    if sources.cds_access(settings) is None:
        off.append(f"NGCD is not fetched. {sources.NO_CDS_KEY}")
    if not settings.retrain_every_days:
        off.append(f"The model is not retrained. {PREFIX}RETRAIN_EVERY_DAYS switches that on.")
    return off
