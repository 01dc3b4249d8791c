import pytest

from personaworlds.pipeline.release.report.data_docs import write_data_docs
from personaworlds.pipeline.release.validation.distributions import check_distributions
from personaworlds.pipeline.release.validation.shard import ShardResult
from personaworlds.pipeline.release.versions import StoredRelease
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import FolderError

MARKUP = '<img src="logo.png"><script>console.log("ran")</script><a href="elsewhere.html" onclick="x()">there</a>'


@pytest.fixture
def manifest(simulated_out):
    """With one bound missed, and markup in a description."""
    checks = check_distributions([ShardResult(shares={"feed_shares": [("a", 1, 8), ("b", 3, 8)]})], 30, binding=False)
    checks[0].gx_results[0]["expectation_config"]["description"] += MARKUP
    return StoredRelease.read(simulated_out).manifest.model_copy(update={"checks": checks})


def test_the_pages_show_the_results_and_load_nothing(manifest, tmp_path, page):
    first = tmp_path / write_data_docs(manifest, Location.of(tmp_path))
    page.goto(first.as_uri())
    rows = [row.split() for row in page.locator("#section-2 tbody tr").all_inner_texts()]
    assert [(row[0], row[-1]) for row in rows] == [("✗", "0.125"), ("✓", "0.375")]
    assert not any(word in first.read_text() for word in ("https:", "<script", "<img", "onclick", "elsewhere"))
    page.get_by_role("link", name="personaworlds").click()
    assert "The highest value is at most 0.5." in page.inner_text("#section-2")


def test_pages_are_the_same_each_time_and_go_when_a_release_has_no_results(manifest, tmp_path):
    report = Location.of(tmp_path)
    first = report / write_data_docs(manifest, report)
    content = first.read_bytes()
    write_data_docs(manifest, report)
    assert first.read_bytes() == content
    assert write_data_docs(manifest.model_copy(update={"checks": []}), report) is None
    assert report.children() == []


def test_a_page_of_the_users_is_not_replaced(manifest, tmp_path):
    Location.of(tmp_path / "data-docs/suite.html").write_bytes(b"mine")
    with pytest.raises(FolderError, match="not made by personaworlds"):
        write_data_docs(manifest, Location.of(tmp_path))
