"""Structured logs, for everything that logs through the standard `logging` module."""

import logging
import sys
from collections.abc import Iterable

import structlog
from structlog.typing import EventDict, Processor

from service.settings import Settings

# Other libraries log only warnings: below that, some of them print URLs and payloads.
VERBOSE = ("ingest", "model_store", "nordrain", "service", "trainer", "uvicorn")


def configure_logs(settings: Settings) -> None:
    """Send every log line of this process to standard error."""
    handler = logging.StreamHandler()
    handler.setLevel(settings.log_level.upper())
    handler.setFormatter(formatter(settings))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in VERBOSE:
        logging.getLogger(name).setLevel(settings.log_level.upper())
    # Its warnings quote a broken upload.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


def formatter(settings: Settings) -> logging.Formatter:
    """A line holds the message, the record's `extra`, and what is bound to the context."""
    on_terminal = sys.stderr.isatty()
    as_text = settings.log_format == "text" or (settings.log_format == "auto" and on_terminal)
    return structlog.stdlib.ProcessorFormatter(
        processors=[
            structlog.processors.TimeStamper("iso", utc=True),
            structlog.stdlib.add_log_level,
            structlog.stdlib.add_logger_name,
            structlog.contextvars.merge_contextvars,
            structlog.stdlib.ExtraAdder(),
            structlog.stdlib.ProcessorFormatter.remove_processors_meta,
            structlog.processors.format_exc_info,
            _cleaner(settings.secrets),
            structlog.dev.ConsoleRenderer(colors=on_terminal)
            if as_text
            else structlog.processors.JSONRenderer(),
        ]
    )


def _cleaner(secrets: Iterable[str]) -> Processor:
    """No code of ours logs a secret. This is for the messages of other people's exceptions."""
    longest_first = sorted(secrets, key=len, reverse=True)

    def mask(value: object) -> object:
        if value is None or isinstance(value, int | float):
            return value
        text = str(value)
        for secret in longest_first:
            text = text.replace(secret, "***")
        return text

    def clean(logger: object, level: str, event: EventDict) -> EventDict:
        event.pop("color_message", None)  # uvicorn's second copy of its message
        return {name: mask(value) for name, value in event.items()}

    return clean
