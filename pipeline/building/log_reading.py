"""What `build` and `inspect` share: what is said about reading a log."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from personaworlds.console import counted, warn
from personaworlds.pipeline.building.own_output import OwnOutput
from personaworlds.pipeline.inputs import Input, plan_inputs
from personaworlds.pipeline.inputs.missing_settings import all_missing
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings import Settings
from personaworlds.storage.location import Location

# Longer than nearly any service has kept a log.
LONGEST_SPAN_YEARS = 30
# A clock in a zone ahead of ours, or a little fast, is no cause for a warning.
CLOCK_SLACK = timedelta(days=2)


@contextmanager
def listing_all_missing(
    inputs: Sequence[Input], items: Input | None, settings: Settings, written_to: Sequence[Location] = ()
) -> Iterator[None]:
    """If the input is refused and lacks settings, the error lists all of those."""
    try:
        yield
    except InputError as error:
        own = OwnOutput(inputs, items, written_to)
        missing = all_missing(lambda tried: plan_inputs(inputs, items, tried, own), settings)
        raise missing or error from None


def date_range(first: datetime, last: datetime) -> str:
    return f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC"


def warn_of_odd_dates(first: datetime, last: datetime) -> None:
    years = round((last - first).days / 365.25)
    oddities = [f"span {years} years"] * (years > LONGEST_SPAN_YEARS)
    oddities += [f"reach into the future, to {last:%Y-%m-%d}"] * (last > datetime.now(UTC) + CLOCK_SLACK)
    if oddities:
        warn(
            f"The log's dates {' and '.join(oddities)}. If some are misread or are placeholders, set "
            "input.time_format, or leave them out with input.since and input.until."
        )


def warn_of_markers(n_rows: int) -> None:
    if n_rows:
        warn(f"Left out {counted(n_rows, 'row')} whose user or item is a marker of a missing value, such as NULL.")
