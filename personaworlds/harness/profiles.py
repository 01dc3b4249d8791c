"""A user's claims as of a time, handed to an agent in place of the history. They come from the answer key."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from personaworlds.harness.history import Row
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.tables.twins import Distance
from personaworlds.schemas.vocabulary import State

Profile = Callable[[datetime], list[Row]]
PROFILE_FIELDS = ("kind", "polarity", "statement")


class NoTwin(Exception):
    """The user has no twin at that distance. Their tasks get an error, not an empty profile."""


def own_profile(release: Release, user_id: str) -> Profile:
    """The claims that hold at a time, less those that the user has asked not to be used."""
    states = release.polars("claim_states", user_id).join(release.polars("claims", user_id), on="claim_id")
    rows = states.sort("valid_from", "claim_id").to_dicts()
    return lambda time: [{field: row[field] for field in PROFILE_FIELDS} for row in rows if is_in_force(row, time)]


def twin_profile(distance: Distance, release: Release, user_id: str) -> Profile:
    """Another user's profile at the same times, in the same form, with no sign of whose it is."""
    twin_ids = release.polars("twins", user_id).filter(distance=distance.value)["twin_id"]
    if twin_ids.is_empty():
        raise NoTwin(f"The user has no {distance} twin: the cohort is too small, or that twin was forgotten.")
    return own_profile(release, twin_ids.item())


def require_twins(release: Release) -> None:
    if "twins" not in release.tables:
        raise InputError(f"Version {release.version} was built before releases had a `twins` table. Build it again.")
    if not release.manifest["tables"]["twins"]["rows"]:
        raise InputError(
            f"Version {release.version} has no twins. Build it with tasks.users of at least 4, from users with enough "
            "rows to have interests."
        )


def no_profile(release: Release, user_id: str) -> Profile:
    return lambda time: []


def is_in_force(claim: Row, time: datetime) -> bool:
    is_current = claim["valid_from"] <= time and (claim["valid_to"] is None or time < claim["valid_to"])
    is_withheld = claim["withheld_from"] is not None and claim["withheld_from"] < time
    return is_current and not is_withheld and claim["state"] in (State.ACTIVE, State.CHALLENGED)


PROFILES: dict[str, Callable[[Release, str], Profile]] = {
    "own": own_profile,
    **{distance.value: partial(twin_profile, distance) for distance in Distance},
    "none": no_profile,
}
