"""The report's folder: `index.html` and a page per user. Whatever else is there is left alone."""

import re

from pyarrow.fs import FileType

from personaworlds.pipeline.release.report.overview import overview
from personaworlds.pipeline.release.report.pages import SIGNATURE, page
from personaworlds.pipeline.release.report.worlds import listing, user_page, worlds
from personaworlds.pipeline.release.versions import require_outside_releases
from personaworlds.reader.files import ReleaseError
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location

PSEUDONYM = re.compile("[0-9a-f]+")


def write_site(release: Release, users: list[str], out: Location, *, sampled: bool) -> Location:
    """Returns the overview."""
    if not all(map(PSEUDONYM.fullmatch, users)):  # They become file names.
        raise ReleaseError("The table users holds an id that is not a pseudonym. Fetch the release again.")
    index, places = out / "index.html", {user_id: out / f"users/{user_id}.html" for user_id in users}
    _require_room([out, out / "users"], [index, *places.values()])
    labels = dict(release.polars("topics").select("topic_id", "label").iter_rows())
    whole, listings = overview(release), {}
    for user_id, world in worlds(release, users):
        listings[user_id] = {"user_id": user_id, **listing(world, labels)}
        data = user_page(release, world) | {"user_id": user_id}
        places[user_id].write_bytes(page("user", listings[user_id]["name"], data))
    data = whole | {"users": [listings[user_id] for user_id in users], "sampled": sampled}
    index.write_bytes(page("overview", f"Version {release.version}", data))
    _remove_earlier(out / "users", set(places.values()))
    return index


def _require_room(folders: list[Location], pages: list[Location]) -> None:
    for folder in folders:
        require_outside_releases(folder)
        if folder.info().type == FileType.File:
            raise InputError(f"{folder} is a file, where the report needs a folder. Name another --out.")
    for place in pages:
        if place.exists() and not _is_ours(place):
            raise InputError(f"{place} is not from an earlier report, so it is not replaced. Name another --out.")


def _remove_earlier(folder: Location, current: set[Location]) -> None:
    """Left in place, the page of a user who has since been forgotten would stay."""
    for place in folder.children():
        if place not in current and PSEUDONYM.fullmatch(place.name.removesuffix(".html")) and _is_ours(place):
            place.delete()


def _is_ours(place: Location) -> bool:
    if place.info().type != FileType.File:
        return False
    with place.open() as file:
        return bool(file.read(len(SIGNATURE)) == SIGNATURE)
