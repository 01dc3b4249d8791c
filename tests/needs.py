"""What some tests need beyond the checkout. Without it they skip, except in CI, where they fail."""

import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[1]


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared_data(name):
    folder = REPOSITORY.parent / "shared" / "data" / name
    if not folder.exists():
        missing(f"the data set {name} is not in ../shared/data")
    return folder


def llama_url():
    """The base URL of a real server with a small model."""
    if not os.environ.get("PERSONAWORLDS_TEST_LLM_URL"):
        missing("no llama.cpp server is running: use scripts/with-llama.sh")
    return os.environ["PERSONAWORLDS_TEST_LLM_URL"]


def default_embedder():
    from personaworlds.models.embedder import prepare_embedder
    from personaworlds.schemas.settings.topics import TopicsSettings

    return prepare_embedder(TopicsSettings(), missing)
