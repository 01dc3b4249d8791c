from unittest import mock

import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data
from tests import builds
from tests.logs import as_csv, write

CATALOGUE = [
    ["mug", "Home > Mugs|ask@example.com|Gifts for Jennifer Kowalski", "[2, 1]"],
    ["mug", "Blue", "[1, 3]"],
    ["pen", "Office|Margaret Atwood", ""],
    ["kit", "Diabetes care", "[4, 4]"],
    ["unseen", "Garden", "[5, 5]"],
]
LOG = [[f"u{user}", "pen", 1710411721 + user, "like", "pen"] for user in range(12)]
LOG += [["u0", item, 1710411000, "like", item] for item in ("mug", "kit", "hat")]


def spilled(folder, catalogue, *settings):
    """Each spill's rows, from a build of `LOG`, and its release."""
    log, items = write(folder / "log.csv", as_csv(LOG)), write(folder / "i.csv", as_csv(catalogue, ["id", "c", "e"]))
    settings = ("items.columns.categories=c", "items.columns.embedding=e", "output.shards=2", *settings)
    with mock.patch.object(Job, "write", autospec=True, side_effect=Job.write) as writes:
        builds.build(log, folder / "out", "--items", items, *(f"--set={setting}" for setting in settings))
    calls = [call.args for call in writes.call_args_list]
    return lambda spill: pl.concat(call[3] for call in calls if call[1] == spill), open_release(folder / "out")


@pytest.mark.parametrize("step", [1, -1])
def test_attributes_reach_topic_learning_screened_and_go_no_further(tmp_path, step):
    rows, release = spilled(tmp_path, CATALOGUE[::step])
    assert rows(data.TOPIC_SAMPLE).sort("text").select("text", "categories", "embedding", "sensitive").rows() == [
        ("hat", [], None, False),
        ("kit", ["Diabetes care"], [4, 4], True),
        ("mug", ["Blue", "Home > Mugs"], [1, 3], False),
        ("pen", ["Margaret Atwood", "Office"], None, False),
    ]
    for frame in (rows(data.SHARD_ITEMS), rows(data.KEPT_ITEMS), release.polars("items")):
        assert not {"categories", "embedding"} & {*frame.columns}


def test_stricter_settings_drop_sensitive_items_and_rare_categories(tmp_path):
    rows, _ = spilled(tmp_path, CATALOGUE, "privacy.sensitive=drop", "privacy.item_text=common_tags")
    assert sorted(rows(data.TOPIC_SAMPLE)["categories"].to_list()) == [[], [], ["Margaret Atwood", "Office"]]
