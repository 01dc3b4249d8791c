"""The report's folder: `index.html` and a page per user. Whatever else is there is left alone."""

import re

from personaworlds.pipeline.release.report.overview import overview, platform_records
from personaworlds.pipeline.release.report.pages import SIGNATURE, page
from personaworlds.pipeline.release.report.user_data import listing, user_tables
from personaworlds.pipeline.release.versions import require_outside_releases
from personaworlds.reader.files import ReleaseError
from personaworlds.reader.release import Release
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import Layout, begins, require_writable

PSEUDONYM = re.compile("[0-9a-f]+")
INDEX = "index.html"
SITE = Layout(dict.fromkeys((INDEX, rf"users/{PSEUDONYM.pattern}\.html"), begins(re.escape(SIGNATURE))))


def write_site(release: Release, users: list[str], out: Location, *, sampled: bool) -> Location:
    """Writes the pages, and returns the location of the overview."""
    if not all(map(PSEUDONYM.fullmatch, users)):  # They become file names.
        raise ReleaseError("The table users holds an id that is not a pseudonym. Fetch the release again.")
    pages = {INDEX, *map(_user_page, users)}
    for folder in (out, out / "users"):
        require_outside_releases(folder)
    SITE.at(out).require_room(pages)
    require_writable(out)
    labels = dict(release.polars("topics").select("topic_id", "label").iter_rows())
    totals, listings = overview(release), {}
    about = {"version": release.version, "dates_only": release.manifest["dates_only"]}
    about["notice"] = release.manifest.get("synthetic", {}).get("notice")
    shared = {"platform_records": platform_records(release)}
    for user_id, world in user_tables(release, users):
        listings[user_id] = {"user_id": user_id, **listing(world, labels)}
        # Tables go column by column, which spares the page a name for every value.
        tables = {name: rows.to_dict(as_series=False) for name, rows in world.items()}
        data = shared | about | {"tables": tables, "user_id": user_id}
        (out / _user_page(user_id)).write_bytes(page("user", listings[user_id]["name"], data))
    data = shared | totals | {"users": [listings[user_id] for user_id in users], "sampled": sampled}
    (out / INDEX).write_bytes(page("overview", f"Version {release.version}", data))
    # An earlier report's other pages may be of users who have since been forgotten.
    SITE.at(out).delete(lambda path: path not in pages)
    return out / INDEX


def _user_page(user_id: str) -> str:
    return f"users/{user_id}.html"
