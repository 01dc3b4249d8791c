import os
import pickle
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import pytest

from personaworlds.models import embedder as preparation
from personaworlds.models.embedder import MODEL_FILES, prepare_embedder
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
        self.server.n_requests += 1
        self.send_error(503)

    def log_message(self, *_):
        pass


def test_without_the_hub_it_warns_at_once_and_falls_back(tmp_path):
    program = (
        "from personaworlds.models.embedder import TopicsSettings, prepare_embedder\n"
        "print(prepare_embedder(TopicsSettings(), print).name)"
    )
    with HTTPServer(("127.0.0.1", 0), Unavailable) as hub:
        hub.n_requests = 0
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        folders = dict.fromkeys(("XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE"), str(tmp_path))
        local = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": "0"}
        output = subprocess.check_output([sys.executable, "-c", program], env=os.environ | folders | local, text=True)
        hub.shutdown()
    warning, name = output.splitlines()
    assert "could not be fetched" in warning and name == "lexical"
    assert hub.n_requests == 1
