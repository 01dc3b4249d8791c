from collections import Counter

import pytest

from personaworlds.storage.location import Location
from tests import builds


@pytest.mark.slow
def test_validate_reads_each_part_of_the_items_a_fixed_number_of_times(small_log, tmp_path, monkeypatch):
    builds.build(small_log, tmp_path / "out", "--set", "output.shards=5", "--set", "tasks.users=0")
    opened, open_file = Counter(), Location.open
    monkeypatch.setattr(Location, "open", lambda file: opened.update([file.parent.name]) or open_file(file))
    assert builds.run("validate", tmp_path / "out").status == 0
    assert (opened["items"], opened["item_topics"]) == (3 * 5, 2 * 5)
