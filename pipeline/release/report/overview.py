"""The overview's data. Every query is an aggregate, so the page does not grow with the users."""

from typing import Any

from duckdb import DuckDBPyConnection

from personaworlds.pipeline.release.report.fitness import fitness
from personaworlds.pipeline.release.report.reading import FINAL_CLAIMS
from personaworlds.reader.release import Release
from personaworlds.schemas.manifest import Manifest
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
            SELECT topic_ids[1] AS topic_id, count(DISTINCT user_id) FILTER (polarity = 'like') AS likes,
                count(DISTINCT user_id) FILTER (polarity = 'dislike') AS dislikes
            FROM ({FINAL_CLAIMS}) WHERE kind = 'interest' AND held GROUP BY ALL
        )
        SELECT topic_id, label, sensitive, likes, dislikes FROM topics JOIN stances USING (topic_id)
        ORDER BY likes + dislikes DESC, n_events DESC, topic_id LIMIT {TOPICS_SHOWN}""",
}


def platform_records(release: Release) -> list[dict[str, str]]:
    """The name, kind and title of each platform of this release. One built before a feed was added lacks that feed."""
    columns = release.manifest["tables"]["profiles"]["columns"]
    return [
        {"name": name, "kind": platform.kind, "title": platform.title}
        for name, platform in PLATFORMS.items()
        if name not in FEEDS or manner_column(name) in columns
    ]


def overview(release: Release, database: DuckDBPyConnection) -> dict[str, Any]:
    manifest = release.manifest
    types = manifest.get("tasks", {}).get("types", {})
    return {
        **{name: manifest[name] for name in FROM_MANIFEST},
        **{name: database.sql(query).pl().to_dicts() for name, query in CHARTS.items()},
        "fitness": fitness(Manifest.model_validate(manifest), database),
        "rows": {name: entry["rows"] for name, entry in manifest["tables"].items()},
        "task_types": [{"type": name, "n": of["tasks"], "reason": of.get("reason")} for name, of in types.items()],
        "synthetic": manifest.get("synthetic"),
        "measures": MEASURES,
        "public_key": manifest["settings"]["privacy"]["preset"] == "public",
    }
