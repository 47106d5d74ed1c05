"""`nordrain serve`."""

from typing import Annotated

import typer

from service.cli.common import errors_as_messages


def serve(
    host: Annotated[
        str | None, typer.Option(help="Where to listen.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[int | None, typer.Option(help="The port.", show_default="8000")] = None,
) -> None:
    """Serve the HTTP API, with its documentation at /docs."""
    from service.settings import load_settings

    with errors_as_messages():
        settings = load_settings(host=host, port=port)
        typer.echo("Loading the model...", err=True)
        from service.api import app as api

        api.serve(settings)
