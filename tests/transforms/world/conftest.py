import pytest

from tests import lives


@pytest.fixture(scope="session")
def context():
    """30 users with many generated events each."""
    return lives.world_context(lives.shard_of(lives.engagements(users=30, days=60)), life={"volume": 0.6})
