"""The errors that a caller can cure. Their messages are written for users."""

from collections.abc import Sequence
from dataclasses import dataclass


class NordrainError(Exception):
    """Base of every error whose message may be shown to a user as it is."""


@dataclass(frozen=True)
class Fault:
    """One bad value: where it is, and a sentence that says what is wrong and how to cure it."""

    message: str
    field: str | None = None
    row: int | None = None


class InvalidInput(NordrainError, ValueError):
    """The input cannot be used as it stands."""

    def __init__(self, message: str, faults: Sequence[Fault] = ()) -> None:
        super().__init__(message)
        self.faults = tuple(faults)


class TooLarge(NordrainError, ValueError):
    """The input is past a limit. The message names the limit and a request that fits."""


def invalid(field: str, complaint: str) -> InvalidInput:
    """The error for one option or table. The complaint follows its name."""
    message = f"{field} {complaint}"
    return InvalidInput(message, [Fault(message, field)])
