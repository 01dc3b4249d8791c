from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from personaworlds.transforms.privacy.keys import PUBLIC_KEY, pseudonyms
from personaworlds.transforms.privacy.linkability import PROBED_USERS, match_probes, pick_probes, uniqueness


def events(users, items, days):
    return pl.DataFrame(
        {
            "user_id": pseudonyms(pl.Series(users), "user", PUBLIC_KEY),
            "item_id": pseudonyms(pl.Series(items), "item", PUBLIC_KEY),
            "ts": [datetime(2026, 3, day, hour % 24, tzinfo=UTC) for hour, day in enumerate(days)],
        }
    )


@pytest.mark.parametrize("n_shards", [1, 3])
def test_shards_together_count_what_comparing_every_two_users_does(n_shards):
    log = events(*np.random.default_rng(0).integers(1, (80, 9, 4), size=(400, 3)).T.tolist())
    shards = log.with_columns(shard=pl.col("user_id").rank("dense") % n_shards).partition_by("shard")
    probes = pl.concat(pick_probes(shard, 80) for shard in shards)
    report = uniqueness(pl.concat(match_probes(shard, probes) for shard in shards))

    histories = [set(zip(own["item_id"], own["ts"].dt.date(), strict=True)) for own in log.partition_by("user_id")]
    known = [own.select("item_id", "day").rows() for own in pick_probes(log, 80).partition_by("probe")]
    assert report["users_probed"] == len(histories)
    for n in (2, 4):
        alone = sum(sum(set(pairs[:n]) <= history for history in histories) == 1 for pairs in known)
        assert 0 < report[f"given_{n}_pairs"]["unique_users"] == alone < len(histories)


def test_identical_users_are_not_unique_but_a_user_with_one_row_is():
    log = events("a a b b c".split(), "x y x y x".split(), [1, 1, 1, 1, 2])  # noqa: SIM905
    assert uniqueness(match_probes(log, pick_probes(log, 3)))["given_4_pairs"] == {"unique_users": 1, "share": 0.3333}


def test_a_large_log_is_sampled():
    log = events(list(range(1000)), [1] * 1000, [1] * 1000)
    assert 70 < len(pick_probes(log, 10 * PROBED_USERS)) < 130
