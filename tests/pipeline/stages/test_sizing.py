from types import SimpleNamespace

import pytest

from personaworlds.pipeline.stages.sizing import shards_for
from personaworlds.schemas.settings import Settings


@pytest.mark.parametrize(
    ("rows", "users", "shards"), [(1000, 10, 1), (10**7, 10**5, 16), (10**8, 10**6, 256), (11 * 10**8, 10**6, 2048)]
)
def test_the_number_of_shards_follows_the_log_without_a_cap(rows, users, shards):
    assert shards_for(SimpleNamespace(settings=Settings()), rows, users) == shards
