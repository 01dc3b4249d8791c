"""The overview's data. Every query streams into a few groups, so memory does not grow with the users."""

from typing import Any

from personaworlds.reader.release import Release
from personaworlds.schemas.platforms import FEEDS, PLATFORMS, manner_column
from personaworlds.schemas.synthesis import MEASURES

TOPICS_SHOWN = 14
FROM_MANIFEST = ("version", "created_at", "source", "counts", "checks", "privacy", "embedder")
CHARTS = {
    "platforms": """
        SELECT platform, count(*) FILTER (origin = 'observed') AS observed,
            count(*) FILTER (origin <> 'observed') AS generated
        FROM events GROUP BY ALL ORDER BY platform""",
    "dynamics": "SELECT dynamics, count(*) AS n FROM claims WHERE kind = 'interest' GROUP BY ALL ORDER BY n DESC, 1",
    "topics": f"""
        WITH stances AS (
            SELECT topic_ids[1] AS topic_id, count(*) FILTER (polarity = 'like') AS likes,
                count(*) FILTER (polarity = 'dislike') AS dislikes
            FROM claims WHERE kind = 'interest' GROUP BY ALL
        )
        SELECT label, sensitive, n_events, coalesce(likes, 0) AS likes, coalesce(dislikes, 0) AS dislikes
        FROM topics LEFT JOIN stances USING (topic_id)
        ORDER BY coalesce(stances.likes + stances.dislikes, 0) DESC, n_events DESC, topic_id LIMIT {TOPICS_SHOWN}""",
}


def platform_records(release: Release) -> list[dict[str, str]]:
    """The name, kind and title of each platform of this release. One built before a feed was added lacks that feed."""
    columns = release.manifest["tables"]["profiles"]["columns"]
    return [
        {"name": name, "kind": platform.kind, "title": platform.title}
        for name, platform in PLATFORMS.items()
        if name not in FEEDS or manner_column(name) in columns
    ]


def overview(release: Release) -> dict[str, Any]:
    manifest = release.manifest
    with release.duckdb() as database:
        charts = {name: database.sql(query).pl().to_dicts() for name, query in CHARTS.items()}
    return {
        **{name: manifest[name] for name in FROM_MANIFEST},
        **charts,
        "rows": {name: entry["rows"] for name, entry in manifest["tables"].items()},
        "synthetic": manifest.get("synthetic"),
        "measures": MEASURES,
        "public_key": manifest["settings"]["privacy"]["preset"] == "public",
    }
