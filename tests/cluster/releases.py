"""Building with everything in an object store, and reading the result back."""

from personaworlds.storage.location import Location
from tests import builds

# Enough for two workers to share each stage.
SHARDS = ("--set", "output.shards=4")


def upload(log, uri):
    """Puts the log and the key in the store. Gives the arguments of a build that uses nothing of this machine."""
    Location.of(uri("logs/day=1/log.csv")).write_bytes(log.read_bytes())
    Location.of(uri("secrets/key")).write_bytes(builds.KEY.encode())
    places = ("--out", uri("out"), "--work", uri("work"), "--set", f"privacy.key_uri={uri('secrets/key')}")
    return ["build", uri("logs"), *places, *SHARDS]


def differences(version, expected):
    """The Parquet files of a version folder that are missing, extra or not byte for byte the same."""
    folder = Location.of(version)
    found = {
        file.path.removeprefix(f"{folder.path}/"): file.read_bytes()
        for file in folder.files()
        if file.name.endswith(".parquet")
    }
    return sorted(name for name in found.keys() | expected.keys() if found.get(name) != expected.get(name))
