import hashlib
import re
from importlib.metadata import version

import pytest

from personaworlds import open_release
from tests.builds import parquet_bytes, run


@pytest.mark.slow
def test_it_gives_the_same_checksums_anywhere_and_under_any_key(tmp_path):
    first = run("benchmark", "--users", 3, "--out", tmp_path / "a", key=None)
    second = run("benchmark", "--users", 3, "--out", tmp_path / "b")
    assert (first.status, second.status) == (0, 0), first.err
    assert first.out.partition("SHA-256")[2] == second.out.partition("SHA-256")[2]

    files = sorted(parquet_bytes(tmp_path / "a/1.0.0").items())
    listing = "".join(f"{hashlib.sha256(content).hexdigest()}  {path}\n" for path, content in files)
    digest = hashlib.sha256(listing.encode()).hexdigest()
    assert re.search(rf"all +{digest}\n", first.out)
    citation = first.out[first.out.index("@misc{") :]
    assert digest in citation and f"version = {{{version('personaworlds')}}}" in citation
    assert "at another size" in citation and citation.count("{") == citation.count("}")

    release = open_release(tmp_path / "a")
    assert release.polars("questions")["user_id"].n_unique() == release.manifest["settings"]["tasks"]["users"] == 3
