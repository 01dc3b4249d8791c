import json

import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.schemas.tables import TABLES
from tests import releases
from tests.builds import build, run


@pytest.fixture
def old(once, small_log):
    return releases.small_out(once, small_log)


def diff(old, new):
    return json.loads(run("diff", old, new, "--json").out)


def test_a_version_does_not_differ_from_itself(old):
    assert run("diff", old, old / "1.0.0").out == "From version 1.0.0 to 1.0.0: the data is the same.\n"


def test_settings_users_and_rows_under_another_sharding(old, small_log, tmp_path):
    build(small_log, tmp_path / "new", "--set", "output.shards=1", "--set", "claims.fdr=0.04")
    changes = diff(old, tmp_path / "new")
    assert changes["settings"]["claims.fdr"] == {"old": 0.05, "new": 0.04}
    assert changes["users"] == {"added": 0, "removed": 1, "kept": 6}
    assert (changes["observed_events"]["added"], changes["observed_events"]["removed"]) == (0, 23)
    assert "0 added, 1 removed, 6 kept" in run("diff", old, tmp_path / "new").out


def test_a_reversed_and_a_lost_claim(simulated_out, tmp_path):
    new = releases.copy_of(simulated_out, tmp_path)
    claims = open_release(new).polars("claims")
    likes = claims.filter(pl.struct("user_id", "topic_ids").is_unique(), kind="interest", polarity="like")
    turned, lost = (pl.col("claim_id") == claim for claim in likes["claim_id"][:2])
    polarity = pl.when(turned).then(pl.lit("dislike")).otherwise("polarity")
    releases.put_table(new, TABLES["claims"], claims.filter(~lost).with_columns(polarity=polarity))

    changes = diff(simulated_out, new)
    assert changes["claims"] == {"gained": 0, "lost": 1, "reversed": 1, "kept": len(claims) - 2}
    assert [(claim["change"], claim["was"]) for claim in changes["claim_examples"]] == [
        ("lost", likes["statement"][1]),
        ("reversed", likes["statement"][0]),
    ]
    assert list(changes["tables"]) == ["claims"]
