"""`nordrain status`."""

import typer

from service.cli.common import errors_as_messages


def status() -> None:
    """Show how fresh the data is, which model is in use, and the worker's last errors."""
    from service.settings import load_settings
    from service.status import describe

    with errors_as_messages():
        sections = describe(load_settings())
    width = max(map(len, sections)) + 2
    for title, lines in sections.items():
        for index, line in enumerate(lines):
            typer.echo(f"{'' if index else title:{width}}{line}")
