"""Gets the embedder before the graph runs: a pretrained model embeds each word once, into a cached table."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import numpy as np

from personaworlds.console import say, warn
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.topics import LEXICAL, TopicsSettings
from personaworlds.storage.cache import cache_folder
from personaworlds.storage.location import Location
from personaworlds.transforms.topics.embedder import Embedder, Vectors

MODEL_FILES = ("tokenizer.json", "onnx/model.onnx")
# Raised whenever the table would come out differently, so that old caches and fingerprints no longer match.
TABLE_VERSION = 1
# Down to one word in three million, which reaches "sourdough" and "taekwondo".
VOCABULARY_SIZE = 50_000
# A word of this frequency gets the weight 0.5 (smooth inverse frequency).
HALF_WEIGHT_FREQUENCY = 3e-4
HUB_TIMEOUT_SECONDS = 10
BATCH_SIZE = 256


def prepare_embedder(settings: TopicsSettings, warn: Callable[[str], None]) -> Embedder:
    """The embedder that the settings name, or the lexical one, with a warning, when the hub cannot supply it."""
    name = settings.embedder
    if name == LEXICAL:
        return Embedder.lexical()
    if all((Path(name) / file).is_file() for file in MODEL_FILES):
        files = [Path(name) / file for file in MODEL_FILES]
        return _cached(_fingerprint(files)) or _save(_fingerprint(files), _derive(Path(name).resolve().name, files))
    if name.count("/") != 1 or name.startswith(("/", ".", "~")):
        raise InputError(
            f"topics.embedder is {name!r}, which is no model. Give {LEXICAL!r}, a Hugging Face name such as "
            f"{TopicsSettings().embedder!r}, or a folder that holds {' and '.join(MODEL_FILES)}."
        )
    if embedder := _cached(name):
        return embedder
    try:
        files = [_download(name, file) for file in MODEL_FILES]
    except Exception as error:  # The hub's client raises its own, its HTTP library's and the system's errors.
        warn(
            f"The model {name} could not be fetched ({type(error).__name__}), so this build uses the {LEXICAL} "
            "embedder, which knows spellings but no meanings: expect fewer topics and categories in a small log. "
            f"Connect to Hugging Face once, or set topics.embedder to a model's folder, or to {LEXICAL} to accept this."
        )
        return Embedder.lexical()
    return _save(name, _derive(name, files))


def _download(name: str, file: str) -> Path:
    import huggingface_hub as hub

    if isinstance(path := hub.try_to_load_from_cache(name, file), str):
        return Path(path)
    # A download retries for minutes; this one request fails at once.
    hub.get_hf_file_metadata(hub.hf_hub_url(name, file), timeout=HUB_TIMEOUT_SECONDS)
    return Path(hub.hf_hub_download(name, file))


def _derive(name: str, files: list[Path]) -> Embedder:
    import wordfreq

    say(f"Preparing the embedder from {name}. This takes about a minute, once.")
    words = [word for word in wordfreq.top_n_list("en", VOCABULARY_SIZE, "large") if word.isalpha()]
    frequencies = wordfreq.get_frequency_dict("en", "large")
    weights = HALF_WEIGHT_FREQUENCY / (HALF_WEIGHT_FREQUENCY + np.array([frequencies[word] for word in words]))
    try:
        vectors = _run_model(words, *files)
    except Exception as error:  # Neither library has a base class for its errors.
        raise InputError(
            f"topics.embedder: {files[1]} does not run as a text encoder ({error}). "
            f"Delete it to fetch it again, or choose another model or {LEXICAL!r}."
        ) from error
    return Embedder.from_meanings(name, _fingerprint(files), words, vectors, weights)


def _run_model(words: list[str], tokenizer_file: Path, model_file: Path) -> Vectors:
    """The mean of the model's outputs for each word alone. Words of equal length go together, without padding."""
    # The runtime would otherwise report its use to its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(tokenizer_file)).compile()
    tokens = [encoding.ids for encoding in tokenizer.encode_batch(words, padding=None)]
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model_file, options, providers=["CPUExecutionProvider"])
    order = sorted(range(len(words)), key=lambda word: len(tokens[word]))
    vectors = []
    for _, same_length in groupby((tokens[word] for word in order), key=len):
        group = np.array(list(same_length), np.int64)
        for ids in np.split(group, range(BATCH_SIZE, len(group), BATCH_SIZE)):
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            outputs = session.run(None, {wanted.name: inputs[wanted.name] for wanted in session.get_inputs()})
            vectors.append(outputs[0].mean(axis=1))
    return np.concatenate(vectors)[np.argsort(order)]


def _fingerprint(files: list[Path]) -> str:
    """A hash of the model and `TABLE_VERSION`. The table is not hashed, as its last bits depend on the processor."""
    digest = hashlib.sha256(f"recipe {TABLE_VERSION}".encode())
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:16]


def _cache_file(key: str) -> Path:
    return cache_folder() / f"{key.replace('/', '--')}.{TABLE_VERSION}.embedder"


def _cached(key: str) -> Embedder | None:
    try:
        return Embedder.from_bytes(_cache_file(key).read_bytes())
    except (OSError, ValueError, EOFError):
        return None


def _save(key: str, embedder: Embedder) -> Embedder:
    """Caches and returns the embedder. The write is atomic, for parallel builds; a failed one only costs time."""
    with suppress(OSError):
        Location.of(_cache_file(key)).write_bytes(embedder.to_bytes())
    return embedder


if __name__ == "__main__":  # `make install` prepares the default ahead of the first build.
    prepare_embedder(TopicsSettings(), warn)
