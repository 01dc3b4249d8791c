"""The report's folder: `index.html` and a page per user. Whatever else is there is left alone."""

import re

from pyarrow.fs import FileType

from personaworlds.pipeline.release.report.overview import overview, platform_records
from personaworlds.pipeline.release.report.pages import SIGNATURE, page
from personaworlds.pipeline.release.report.user_data import listing, user_tables
from personaworlds.pipeline.release.versions import require_outside_releases
from personaworlds.reader.files import ReleaseError
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location

PSEUDONYM = re.compile("[0-9a-f]+")


def write_site(release: Release, users: list[str], out: Location, *, sampled: bool) -> Location:
    """Writes the pages, and returns the location of the overview."""
    if not all(map(PSEUDONYM.fullmatch, users)):  # They become file names.
        raise ReleaseError("The table users holds an id that is not a pseudonym. Fetch the release again.")
    index, user_files = out / "index.html", {user_id: out / f"users/{user_id}.html" for user_id in users}
    _require_writable([out, out / "users"], [index, *user_files.values()])
    labels = dict(release.polars("topics").select("topic_id", "label").iter_rows())
    totals, listings = overview(release), {}
    about = {"version": release.version, "dates_only": release.manifest["dates_only"]}
    shared = {"platform_records": platform_records(release)}
    for user_id, world in user_tables(release, users):
        listings[user_id] = {"user_id": user_id, **listing(world, labels)}
        # Tables go column by column, which spares the page a name for every value.
        tables = {name: rows.to_dict(as_series=False) for name, rows in world.items()}
        data = shared | about | {"tables": tables, "user_id": user_id}
        user_files[user_id].write_bytes(page("user", listings[user_id]["name"], data))
    data = shared | totals | {"users": [listings[user_id] for user_id in users], "sampled": sampled}
    index.write_bytes(page("overview", f"Version {release.version}", data))
    _remove_earlier(out / "users", set(user_files.values()))
    return index


def _require_writable(folders: list[Location], pages: list[Location]) -> None:
    for folder in folders:
        require_outside_releases(folder)
        if folder.info().type == FileType.File:
            raise InputError(f"{folder} is a file, where the report needs a folder. Name another --out.")
    for file in pages:
        if file.exists() and not _is_report_page(file):
            raise InputError(f"{file} is not from an earlier report, so it is not replaced. Name another --out.")


def _remove_earlier(folder: Location, current: set[Location]) -> None:
    """Deletes the other pages of an earlier report, which may be of users who have since been forgotten."""
    for file in folder.children():
        if file not in current and PSEUDONYM.fullmatch(file.name.removesuffix(".html")) and _is_report_page(file):
            file.delete()


def _is_report_page(file: Location) -> bool:
    if file.info().type != FileType.File:
        return False
    with file.open() as stream:
        return bool(stream.read(len(SIGNATURE)) == SIGNATURE)
