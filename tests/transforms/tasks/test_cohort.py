import polars as pl
import pytest
from polars.testing import assert_frame_equal

from personaworlds.pipeline.release.shards import shard_of
from personaworlds.schemas.settings.tasks import TasksSettings
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.cohort import select_cohort
from tests import builds


@pytest.mark.parametrize("users", ["-1", "true", '["raw-id"]', f'["{"0" * 20}"]'])
def test_a_cohort_that_is_invalid_or_unknown_is_refused(small_log, tmp_path, users):
    result = builds.run("build", small_log, "--out", tmp_path / "out", *builds.OFFLINE, "--set", f"tasks.users={users}")
    assert result.status == 2 and "tasks.users" in result.err


def test_the_cohort_is_the_same_from_any_shards_and_fills_few():
    users = pl.DataFrame({"user_id": keyed_random.opaque_ids("user", range(20_000))})
    users = users.with_columns(shard=shard_of("user_id", 256))
    cohort = select_cohort(users, TasksSettings())
    by_halves = pl.concat(select_cohort(half, TasksSettings()) for half in users.iter_slices(10_000))
    assert_frame_equal(select_cohort(by_halves, TasksSettings()), cohort)
    assert len(cohort) == 200 and cohort["shard"].n_unique() <= 4
    assert select_cohort(users, TasksSettings(users=0)).is_empty()
