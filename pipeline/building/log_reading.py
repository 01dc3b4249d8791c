"""What `build` and `inspect` share: what is said about reading a log."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from personaworlds.console import counted, warn
from personaworlds.pipeline.building.own_output import OwnOutput
from personaworlds.pipeline.inputs import Input, plan_inputs
from personaworlds.pipeline.inputs.missing_settings import all_missing
from personaworlds.pipeline.release.build_warnings import odd_dates_warning
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings import Settings
from personaworlds.storage.location import Location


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
    if warning := odd_dates_warning(first, last, datetime.now(UTC)):
        warn(warning)


def warn_of_markers(n_rows: int) -> None:
    if n_rows:
        warn(f"Left out {counted(n_rows, 'row')} whose user or item is a marker of a missing value, such as NULL.")
