"""The data of the page of topics. Counts cover the whole release; items and holders are bounded samples."""

import polars as pl
from duckdb import DuckDBPyConnection

from personaworlds.pipeline.release.report.reading import FINAL_CLAIMS
from personaworlds.pipeline.release.topic_list import list_topics
from personaworlds.reader.release import Release

SAMPLE_ITEMS, STATEMENTS = 8, 5
# About 3 MB. Topics take turns, so one with few holders lists them all.
MAX_HOLDERS = 20_000
COLUMNS = (
    *("topic_id", "label", "detail", "terms", "category", "domain", "sensitive", "claimable", "blocked", "merged_into"),
    *("n_items", "n_events", "n_positive", "parent_ids", "samples"),
)
# A habit or a motive can be about several topics, and counts under each.
TOPIC_CLAIMS = f"""
    SELECT unnest(topic_ids) AS topic_id, user_id, claim_id, coalesce(polarity, kind) AS stance, statement, state,
        held, effect
    FROM ({FINAL_CLAIMS})"""
COUNTS = f"SELECT topic_id, stance, state, count(*) AS n FROM ({TOPIC_CLAIMS}) GROUP BY ALL ORDER BY ALL"
COMMONEST_STATEMENTS = f"""
    FROM (SELECT topic_id, statement, count(*) AS n FROM ({TOPIC_CLAIMS}) GROUP BY ALL)
    QUALIFY row_number() OVER (PARTITION BY topic_id ORDER BY n DESC, statement) <= {STATEMENTS}
    ORDER BY topic_id, n DESC, statement"""
# Each stance has its own turn, or a topic's many likes would crowd out its few dislikes.
HOLDERS = f"""
    WITH ranked AS (
        SELECT *, user_id IN (SELECT unnest($paged::TEXT[])) AS has_page,
            row_number() OVER (PARTITION BY topic_id, stance ORDER BY held DESC, effect DESC, claim_id) AS turn
        FROM ({TOPIC_CLAIMS})
    )
    SELECT topic_id, user_id, name, has_page, claim_id, stance, statement, state, round(effect, 2) AS effect
    FROM (FROM ranked ORDER BY has_page DESC, turn, topic_id, stance LIMIT $most) JOIN users USING (user_id)
    ORDER BY topic_id, has_page DESC, held DESC, effect DESC, claim_id"""


def topic_tables(release: Release, database: DuckDBPyConnection, paged: list[str]) -> dict[str, pl.DataFrame]:
    """`paged` are the users who have a page. Their claims are listed first."""
    return {
        "topics": list_topics(release, SAMPLE_ITEMS).select(COLUMNS),
        "counts": database.sql(COUNTS).pl(),
        "statements": database.sql(COMMONEST_STATEMENTS).pl(),
        "holders": database.sql(HOLDERS, params={"paged": paged, "most": MAX_HOLDERS}).pl(),
    }
