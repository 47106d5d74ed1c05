"""`nordrain serve` and `nordrain worker`."""

import logging
from contextlib import ExitStack
from typing import Annotated

import typer

from service.cli.common import errors_as_messages
from service.imports import lasting_imports

log = logging.getLogger(__name__)


def serve(
    host: Annotated[
        str | None, typer.Option(help="Where to listen.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[int | None, typer.Option(help="The port.", show_default="8000")] = None,
    with_worker: Annotated[
        bool, typer.Option("--with-worker", help="Also fetch the gauges and make each day's map.")
    ] = False,
) -> None:
    """Serve the HTTP API, with its documentation at /docs."""
    from service.logs import configure_logs
    from service.settings import load_settings

    with errors_as_messages(), ExitStack() as stack:
        settings = load_settings(host=host, port=port)
        settings.check_exposure()
        configure_logs(settings)
        log.info("Loading the model.")
        with lasting_imports():
            from service.api import app as api

        if with_worker:
            from service.worker.process import in_background

            stack.enter_context(in_background(settings))
        api.serve(settings)


def worker() -> None:
    """Fetch the gauges and make each day's map, until stopped."""
    from service.settings import load_settings

    with errors_as_messages():
        settings = load_settings()
        from service.worker.process import work

        work(settings)
