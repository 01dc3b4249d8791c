"""Pseudonyms and other values derived from the secret key, by HMAC-SHA256."""

import hashlib
import hmac
from collections.abc import Iterable
from typing import Literal

import numpy as np
import polars as pl
import pyarrow as pa

from personaworlds.schemas.errors import InputError
from personaworlds.transforms.privacy.packing import dictionary_encode

PUBLIC_KEY = b"personaworlds-public-key-format-1"
"""The key of the `public` preset. It hides nothing, and lets anyone rebuild the same release."""

# Raw ids are easy to guess, so only the key protects a pseudonym.
MIN_KEY_BYTES = 16

PSEUDONYM_BYTES = 10


def check_key(key: bytes) -> None:
    if len(key) < MIN_KEY_BYTES:
        raise InputError(
            f"The key is too short: it needs at least {MIN_KEY_BYTES} bytes. Make one with `openssl rand -hex 32`, "
            "and put it in PERSONAWORLDS_KEY or in the file at privacy.key_uri."
        )


def key_fingerprint(key: bytes) -> str:
    """A short hash of the key, which shows whether two releases share a key without revealing it."""
    return hmac.digest(key, b"fingerprint", "sha256").hex()[:16]


def pseudonyms(ids: pl.Series, kind: Literal["user", "item"], key: bytes) -> pl.Series:
    """The first 20 hex digits of HMAC-SHA256(key, kind + ":" + id). Nulls stay null."""
    return packed_pseudonyms(ids, kind, key).bin.encode("hex")


def packed_pseudonyms(ids: pl.Series, kind: Literal["user", "item"], key: bytes) -> pl.Series:
    distinct, indices = dictionary_encode(ids.cast(pl.String))
    return pseudonyms_of_distinct(distinct, kind, key).gather(indices).alias(ids.name)


def pseudonyms_of_distinct(ids: pl.Series, kind: Literal["user", "item"], key: bytes) -> pl.Series:
    """`packed_pseudonyms` for ids that are already distinct and not null."""
    digests = _digests(ids.cast(pl.Binary).to_list(), f"{kind}:".encode(), key)
    heads = np.frombuffer(digests, dtype=np.uint8).reshape(-1, 32)[:, :PSEUDONYM_BYTES].tobytes()
    return pl.Series(pa.Array.from_buffers(pa.binary(PSEUDONYM_BYTES), len(ids), [None, pa.py_buffer(heads)]))


def keyed_numbers(texts: pl.Series, purpose: str, key: bytes) -> pl.Series:
    """A keyed hash of each text as a UInt64, which nobody can work out without the key."""
    digests = _digests(texts.cast(pl.Binary).to_list(), f"{purpose}:".encode(), key)
    return pl.Series(np.frombuffer(digests, dtype="<u8")[::4].copy())


def _digests(messages: Iterable[bytes], prefix: bytes, key: bytes) -> bytes:
    """HMAC-SHA256 (RFC 2104) of each prefixed message, joined. `hmac.digest` would hash the key anew every time."""
    block = (hashlib.sha256(key).digest() if len(key) > 64 else key).ljust(64, b"\0")
    new_inner = hashlib.sha256(bytes(byte ^ 0x36 for byte in block) + prefix).copy
    new_outer = hashlib.sha256(bytes(byte ^ 0x5C for byte in block)).copy
    digests = []
    for message in messages:
        inner, outer = new_inner(), new_outer()
        inner.update(message)
        outer.update(inner.digest())
        digests.append(outer.digest())
    return b"".join(digests)
