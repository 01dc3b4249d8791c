"""Gets the embedder before the graph runs: a pretrained model, and its cached vectors of words and fixed texts."""

import hashlib
import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from personaworlds.console import on_terminal, say, warn
from personaworlds.models.sentence_model import SentenceModel
from personaworlds.schemas.errors import Failure, InputError
from personaworlds.schemas.settings.topics import DEFAULT_EMBEDDER, LEXICAL, TopicsSettings
from personaworlds.storage.cache import cache_folder
from personaworlds.storage.location import Location
from personaworlds.transforms.topics import fixed_texts
from personaworlds.transforms.topics.embedder import Embedder, Vectors

Value = TypeVar("Value")

MODEL_FILES = ("tokenizer.json", "onnx/model.onnx")
# The default model's commit. Its owner may change the main branch, and every build's topics with it.
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# Raised whenever the table would come out differently, so that old caches and fingerprints no longer match.
TABLE_VERSION = 1
# Down to one word in three million, which reaches "sourdough" and "taekwondo".
VOCABULARY_SIZE = 50_000
# A word of this frequency gets the weight 0.5 (smooth inverse frequency).
HALF_WEIGHT_FREQUENCY = 3e-4
HUB_TIMEOUT_SECONDS = 10
LEXICAL_LIMITS = "which knows spellings but no meanings: expect fewer topics and categories in a small log."


def prepare_embedder(settings: TopicsSettings, warn: Callable[[str], None]) -> Embedder:
    """The embedder that the settings name, or the lexical one if the hub cannot supply it and they allow that."""
    name = settings.embedder
    if name == LEXICAL:
        return Embedder.lexical()
    if all((Path(name) / file).is_file() for file in MODEL_FILES):
        files = [Path(name) / file for file in MODEL_FILES]
        return _load(_fingerprint(files), Path(name).resolve().name, files)
    if name.count("/") != 1 or name.startswith(("/", ".", "~")):
        raise InputError(
            f"topics.embedder is {name!r}, which is no model. Give {LEXICAL!r}, a Hugging Face name such as "
            f"{DEFAULT_EMBEDDER!r}, or a folder that holds {' and '.join(MODEL_FILES)}."
        )
    is_default = name in (DEFAULT_EMBEDDER, f"{DEFAULT_EMBEDDER}@{DEFAULT_REVISION}")
    name, _, revision = name.partition("@")
    try:
        files = [_download(name, DEFAULT_REVISION if is_default else revision or None, file) for file in MODEL_FILES]
    except Exception as error:  # The hub's client raises its own, its HTTP library's and the system's errors.
        problem = f"The model {settings.embedder} could not be fetched from Hugging Face ({type(error).__name__})."
        if not settings.lexical_fallback:
            raise Failure(
                f"{problem} Check its name and the network, and run again. With no network, set topics.embedder to a "
                f"model's folder, or pass --set topics.embedder={LEXICAL}, {LEXICAL_LIMITS} "
                "In eval and study, the setting is named embedder."
            ) from error
        warn(
            f"{problem} This build uses the {LEXICAL} embedder, {LEXICAL_LIMITS} Connect once, or set topics.embedder "
            "to a model's folder. To stop instead, set topics.lexical_fallback=false."
        )
        return Embedder.lexical()
    # Only a pinned name always stands for the same files.
    return _load(name if is_default else _fingerprint(files), name, files)


def _load(key: str, name: str, files: list[Path]) -> Embedder:
    model = SentenceModel(files[0].read_text("utf-8"), files[1])
    texts = fixed_texts()
    digest = hashlib.sha256(repr(texts).encode()).hexdigest()[:16]
    try:
        embedder = _cached(
            f"{key}.{TABLE_VERSION}.embedder", Embedder.from_bytes, lambda: _derive(name, model, files).to_bytes()
        )
        vectors = _cached(f"{key}.{digest}.npy", lambda data: np.load(io.BytesIO(data)), lambda: _saved(model(texts)))
    except Exception as error:  # Neither of the model's libraries has a base class for its errors.
        raise InputError(
            f"topics.embedder: {files[1]} does not run as a text encoder ({error}). "
            f"Delete it to fetch it again, or choose another model or {LEXICAL!r}."
        ) from error
    return replace(embedder, sentence_model=model, known=dict(zip(texts, vectors, strict=True)))


def _download(name: str, revision: str | None, file: str) -> Path:
    import huggingface_hub as hub

    if isinstance(path := hub.try_to_load_from_cache(name, file, revision=revision), str):
        return Path(path)
    # A download retries for minutes; this one request fails at once.
    hub.get_hf_file_metadata(hub.hf_hub_url(name, file, revision=revision), timeout=HUB_TIMEOUT_SECONDS)
    return Path(hub.hf_hub_download(name, file, revision=revision))


def _derive(name: str, model: SentenceModel, files: list[Path]) -> Embedder:
    import wordfreq

    say(f"Preparing the embedder from {name}. This takes about a minute, once.")
    words = [word for word in wordfreq.top_n_list("en", VOCABULARY_SIZE, "large") if word.isalpha()]
    frequencies = wordfreq.get_frequency_dict("en", "large")
    weights = HALF_WEIGHT_FREQUENCY / (HALF_WEIGHT_FREQUENCY + np.array([frequencies[word] for word in words]))
    return Embedder.from_meanings(name, _fingerprint(files), words, model(words), weights)


def _fingerprint(files: list[Path]) -> str:
    """A hash of the model and `TABLE_VERSION`. The table is not hashed, as its last bits depend on the processor."""
    digest = hashlib.sha256(f"recipe {TABLE_VERSION}".encode())
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:16]


def _cached(file_name: str, read: Callable[[bytes], Value], make: Callable[[], bytes]) -> Value:
    """From the cache, or made and cached. The write is atomic, for parallel builds; a failed one only costs time."""
    file = cache_folder() / file_name.replace("/", "--")
    with suppress(OSError, ValueError, EOFError):
        return read(file.read_bytes())
    data = make()
    with suppress(OSError):
        Location.of(file).write_bytes(data)
    return read(data)


def _saved(vectors: Vectors) -> bytes:
    stream = io.BytesIO()
    np.save(stream, vectors)
    return stream.getvalue()


if __name__ == "__main__":  # `make install` prepares the default ahead of the first build.
    with on_terminal():
        prepare_embedder(TopicsSettings(), warn)
