import os
import pickle
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import pytest

from personaworlds.models import embedder as preparation
from personaworlds.models.embedder import DEFAULT_REVISION, MODEL_FILES, prepare_embedder
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.transforms.topics.embedder import unit
from tests.needs import missing


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(preparation, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def test_lexical_needs_nothing(cache):
    assert prepare_embedder(TopicsSettings(embedder="lexical"), pytest.fail).name == "lexical"
    assert not cache.exists()


@pytest.mark.parametrize("name", ["lexicl", "./missing", "/no/such/folder"])
def test_a_name_that_can_be_no_model_is_refused(name, cache):
    with pytest.raises(InputError, match="which is no model"):
        prepare_embedder(TopicsSettings(embedder=name), pytest.fail)


def test_a_folder_with_a_broken_model_is_refused(tmp_path, cache):
    (tmp_path / "onnx").mkdir()
    for file in MODEL_FILES:
        (tmp_path / file).write_text("broken")
    with pytest.raises(InputError, match="does not run as a text encoder"):
        prepare_embedder(TopicsSettings(embedder=str(tmp_path)), pytest.fail)


def test_the_model_knows_meanings_and_is_derived_once(cache, monkeypatch):
    monkeypatch.setattr(preparation, "VOCABULARY_SIZE", 1200)
    embedder = prepare_embedder(TopicsSettings(), missing)
    mother, father, car = unit(embedder.embed(pl.Series(["mother", "father", "car"])))
    # What released manifests record. With any other, their next builds would need --allow-new-embedder.
    assert (embedder.name, embedder.fingerprint) == ("Xenova/all-MiniLM-L6-v2", "9dfeb826b705dd0a")
    assert mother @ father > mother @ car + 0.3

    texts = ["How do I renew my passport?", "My travel documents have expired", "A recipe for lentil soup"]
    question, alike, unlike = embedder.encode(texts)
    assert question @ alike > question @ unlike + 0.3
    assert (pickle.loads(pickle.dumps(embedder)).encode(texts[:1]) == question).all()

    monkeypatch.setattr(preparation.SentenceModel, "__call__", lambda *_: pytest.fail("the cache was not used"))
    assert prepare_embedder(TopicsSettings(), pytest.fail).to_bytes() == embedder.to_bytes()
    assert sorted(file.suffix for file in cache.iterdir()) == [".embedder", ".npy"]


class Unavailable(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.paths.append(self.path)
        self.send_error(503)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    """A hub that is down, and a way to run Python against it with empty caches."""
    with HTTPServer(("127.0.0.1", 0), Unavailable) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        folders = dict.fromkeys(("XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE"), str(tmp_path))
        local = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": "0"}
        server.paths = []
        server.python = lambda *arguments: subprocess.run(
            [sys.executable, *map(str, arguments)], env=os.environ | folders | local, capture_output=True, text=True
        )
        yield server
        server.shutdown()


def test_without_the_hub_or_the_fallback_a_build_stops_at_once_and_names_the_way_out(hub, small_log, tmp_path):
    done = hub.python(
        "-m", "personaworlds", "build", small_log, "--out", tmp_path / "out", "--set", "topics.lexical_fallback=false"
    )
    assert done.returncode == 3 and "--set topics.embedder=lexical" in done.stderr
    assert not list(tmp_path.glob("out/[0-9L]*"))
    assert hub.paths == [f"/Xenova/all-MiniLM-L6-v2/resolve/{DEFAULT_REVISION}/tokenizer.json"]


def test_the_fallback_warns_and_another_model_may_be_pinned(hub):
    program = (
        "from personaworlds.models.embedder import TopicsSettings, prepare_embedder\n"
        "print(prepare_embedder(TopicsSettings(embedder='our/model@v2'), print).name)"
    )
    warning, name = hub.python("-c", program).stdout.splitlines()
    assert "could not be fetched" in warning and name == "lexical"
    assert hub.paths == ["/our/model/resolve/v2/tokenizer.json"]


def test_installing_needs_no_hub(hub):
    done = hub.python("-m", "personaworlds.models.embedder")
    assert done.returncode == 0 and "could not be fetched" in done.stderr
