"""What can be seen to be wrong with a job while its caller waits. The worker checks all again."""

from collections.abc import Sequence

from nordrain.errors import TooLarge
from nordrain.hindcast.long_tables import PARQUET_START
from nordrain.hindcast.products import Product
from nordrain.hindcast.run import admit_values
from nordrain.hindcast.survey import survey
from nordrain.providers.days import Span
from service.hindcasts.choices import HindcastChoices
from service.hindcasts.plan import Inputs, open_record
from service.settings import Settings

QUICK_BYTES, QUICK_DAYS = 4_000_000, 100
"""Each takes about a second at most."""


def admit_days(span: Span, product: Product, settings: Settings) -> None:
    if len(span) > settings.max_hindcast_days:
        raise TooLarge(
            f"{span} is {len(span):,} days, and the limit (max_hindcast_days) is "
            f"{settings.max_hindcast_days:,}. Give a start and an end within it."
        )
    admit_values(product, len(span), settings.max_hindcast_values)


def vet(
    inputs: Inputs,
    contents: Sequence[bytes],
    choices: HindcastChoices,
    product: Product,
    settings: Settings,
) -> None:
    if choices.start and choices.end:
        admit_days(Span(choices.start, choices.end), product, settings)
    # A few kilobytes of Parquet can unpack to gigabytes, which must not be the server's.
    if sum(map(len, contents)) > QUICK_BYTES or any(c.startswith(PARQUET_START) for c in contents):
        return
    record = open_record(inputs, choices, settings)
    if len(record.span) <= QUICK_DAYS:
        product = product.within(survey(record, record.span).bbox)
        product.admit(settings.limits)
    admit_days(record.span, product, settings)
