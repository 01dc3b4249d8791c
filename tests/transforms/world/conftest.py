import pytest

from tests import lives


@pytest.fixture(scope="session")
def world():
    """The tables of 60 users with 1,100 rows in four weeks, and `citations`. Each row of an event has its columns."""
    shard = lives.shard_of(lives.engagements(users=60, rows=1100))
    life = lives.life(shard)
    events = life.tables["events"].select("user", "seq", "ts", "platform", "action", "origin", "contact_id")
    tables = life.tables | {"citations": life.citations}
    return {
        name: rows.join(
            events.drop(rows.columns, strict=False).hstack(events.select("user", "seq")), on=["user", "seq"]
        )
        if name not in ("events", "standing_facts") and "seq" in rows.columns
        else rows
        for name, rows in tables.items()
    } | {"claims": lives.claims_of(shard)}
