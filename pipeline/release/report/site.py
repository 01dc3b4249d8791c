"""The report's folder: `index.html`, `topics.html`, a page per user, and Data Docs. All else there is left alone."""

import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from personaworlds.pipeline.release.report.data_docs import write_data_docs
from personaworlds.pipeline.release.report.overview import overview, platform_records
from personaworlds.pipeline.release.report.pages import SIGNATURE, page
from personaworlds.pipeline.release.report.reading import HELD
from personaworlds.pipeline.release.report.runs import Run
from personaworlds.pipeline.release.report.topics import topic_tables
from personaworlds.pipeline.release.report.user_data import Tables, listing, user_tables
from personaworlds.pipeline.release.versions import require_outside_releases
from personaworlds.reader.files import ReleaseError
from personaworlds.reader.release import Release
from personaworlds.schemas.manifest import Manifest
from personaworlds.schemas.package_data import read_toml
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import Layout, begins, require_writable
from personaworlds.transforms.claims.hypothesis_tests.motives import RULES

PSEUDONYM = re.compile("[0-9a-f]+")
INDEX, TOPICS = "index.html", "topics.html"
SITE = Layout(dict.fromkeys((INDEX, TOPICS, rf"users/{PSEUDONYM.pattern}\.html"), begins(re.escape(SIGNATURE))))


def write_site(
    release: Release, users: list[str], out: Location, *, sampled: bool, runs: Sequence[Run] = ()
) -> Location:
    """Writes the pages, and returns the location of the overview."""
    if not all(map(PSEUDONYM.fullmatch, users)):  # They become file names.
        raise ReleaseError("The table users holds an id that is not a pseudonym. Fetch the release again.")
    pages = {INDEX, TOPICS, *map(_user_page, users)}
    for folder in (out, out / "users"):
        require_outside_releases(folder)
    SITE.at(out).require_room(pages)
    require_writable(out)
    data_docs = write_data_docs(Manifest.model_validate(release.manifest), out)
    with release.duckdb() as database:
        totals, topics = overview(release, database), topic_tables(release, database, users)
    shared, listings = _shared(release), {}
    labels = dict(release.polars("topics").select("topic_id", "label").iter_rows())
    for user_id, world in user_tables(release, users):
        listings[user_id] = {"user_id": user_id, **listing(world, labels)}
        data = shared | {
            "user_id": user_id,
            "tables": _by_column(world),
            "topic_labels": {topic: labels[topic] for ids in world["claims"]["topic_ids"] for topic in ids},
            "cues": {trait: rule["cues"] for trait, rule in RULES.items() if trait in world["claims"]["trait"]},
            "runs": [run.of_user(user_id) for run in runs],
        }
        (out / _user_page(user_id)).write_bytes(page("user", listings[user_id]["name"], data))
    (out / TOPICS).write_bytes(page("topics", "Topics", shared | {"tables": _by_column(topics)}))
    data = shared | totals | {"users": [listings[user_id] for user_id in users], "sampled": sampled}
    data |= {"runs": [run.summary() for run in runs], "data_docs": data_docs}
    (out / INDEX).write_bytes(page("overview", f"Version {release.version}", data))
    # An earlier report's other pages may be of users who have since been forgotten.
    SITE.at(out).delete(lambda path: path not in pages)
    return out / INDEX


def _shared(release: Release) -> dict[str, Any]:
    """What every page knows."""
    manifest = release.manifest
    return {
        "version": release.version,
        "dates_only": manifest["dates_only"],
        "time_step": manifest["settings"]["privacy"]["time_step"],
        "notice": manifest.get("synthetic", {}).get("notice"),
        "blind": "blind" in manifest,
        "platform_records": platform_records(release),
        "held_states": HELD,
        "terms": read_toml(__package__, "terms.toml"),
    }


def _by_column(tables: Tables) -> dict[str, dict[str, list[Any]]]:
    """Columns spare a page a name for every value. Times are microseconds, which a script's numbers hold exactly."""
    times = pl.selectors.datetime().dt.epoch("us")
    return {name: rows.with_columns(times).to_dict(as_series=False) for name, rows in tables.items()}


def _user_page(user_id: str) -> str:
    return f"users/{user_id}.html"
