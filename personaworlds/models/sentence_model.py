"""Runs a pretrained text encoder."""

import os
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from personaworlds.transforms.topics.embedder import Vectors

# A text says what it is about early, and the cost grows with its length.
MOST_TOKENS = 28
BATCH_SIZE = 256


@dataclass(frozen=True)
class SentenceModel:
    """A pickled copy holds the content of the model's file, so that a worker on another machine can run it."""

    tokenizer_json: str
    onnx: Path | bytes

    def __call__(self, texts: list[str]) -> Vectors:
        """The mean of the model's outputs for each text. Texts of equal length go together, without padding."""
        tokenizer, session = self._loaded
        encoded = (encoding.ids for encoding in tokenizer.encode_batch(texts, padding=None))
        tokens = [ids if len(ids) <= MOST_TOKENS else [*ids[: MOST_TOKENS - 1], ids[-1]] for ids in encoded]
        order = sorted(range(len(texts)), key=lambda text: len(tokens[text]))
        vectors = []
        for _, same_length in groupby((tokens[text] for text in order), key=len):
            group = np.array(list(same_length), np.int64)
            for ids in np.split(group, range(BATCH_SIZE, len(group), BATCH_SIZE)):
                inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
                outputs = session.run(None, {wanted.name: inputs[wanted.name] for wanted in session.get_inputs()})
                vectors.append(outputs[0].mean(axis=1))
        return np.concatenate(vectors)[np.argsort(order)]

    def __reduce__(self) -> tuple[type, tuple[str, bytes]]:
        return type(self), (self.tokenizer_json, self.onnx.read_bytes() if isinstance(self.onnx, Path) else self.onnx)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        # The runtime would otherwise report its use to its maker.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        session = onnxruntime.InferenceSession(self.onnx, options, providers=["CPUExecutionProvider"])
        return Tokenizer.from_str(self.tokenizer_json).compile(), session
