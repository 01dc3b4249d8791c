"""A user's claims as of a time, handed to an agent in place of the history. They come from the answer key."""

from datetime import datetime

from personaworlds.harness.history import Row
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.tables.twins import Distance
from personaworlds.schemas.vocabulary import State

PROFILES = ("own", *(distance.value for distance in Distance), "none")
PROFILE_FIELDS = ("kind", "polarity", "statement")


class NoTwin(Exception):
    """The user has no twin at that distance. Their tasks get an error, not an empty profile."""


def claim_states(release: Release, user_id: str, profile: str = "own") -> list[Row]:
    """Returns claims joined to their states. `profile` says whose: the user's own, a twin's, or nobody's."""
    if profile == "none":
        return []
    if profile != "own":
        twin_ids = release.polars("twins", user_id).filter(distance=profile)["twin_id"]
        if twin_ids.is_empty():
            raise NoTwin(f"The user has no {profile} twin: the cohort is too small, or that twin was forgotten.")
        user_id = twin_ids.item()
    states = release.polars("claim_states", user_id).join(release.polars("claims", user_id), on="claim_id")
    return states.sort("valid_from", "claim_id").to_dicts()


def profile_at(time: datetime, states: list[Row]) -> list[Row]:
    """The claims that hold at `time` and are not withheld at the user's request. No field says whose they are."""
    return [{field: state[field] for field in PROFILE_FIELDS} for state in states if is_in_force(state, time)]


def require_twins(release: Release) -> None:
    if "twins" not in release.tables:
        raise InputError(f"Version {release.version} was built before releases had a `twins` table. Build it again.")
    if not release.manifest["tables"]["twins"]["rows"]:
        raise InputError(
            f"Version {release.version} has no twins. Build it with tasks.users of at least 4, from users with enough "
            "rows to have interests."
        )


def is_in_force(claim: Row, time: datetime) -> bool:
    is_current = claim["valid_from"] <= time and (claim["valid_to"] is None or time < claim["valid_to"])
    is_withheld = claim["withheld_from"] is not None and claim["withheld_from"] < time
    return is_current and not is_withheld and claim["state"] in (State.ACTIVE, State.CHALLENGED)
