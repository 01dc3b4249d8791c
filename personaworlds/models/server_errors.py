"""Reads a server's error: what kind it is, and its explanation with no key in it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from personaworlds.console import one_line
from personaworlds.schemas.errors import Failure, InputError
from personaworlds.schemas.package_data import read_toml
from personaworlds.transforms.writing.llm.protocol import CallError

GO_ON = "The good replies are cached: run the same command again to go on."
PAYMENT_REQUIRED = 402
# Statuses that every call would get.
FATAL_STATUSES = {
    401: "did not accept the API key. Check the key, and that api_key_env names its variable",
    403: "does not allow this key to use the model",
    404: "knows no such model or path. Check model, and base_url, which usually ends in /v1",
}
EXPLANATION_CHARACTERS = 400
HIDDEN = "(hidden)"
WORD = re.compile(r"[\w*+/=~%-]+(?:\.+[\w*+/=~%-]+)*")
# A key's usual prefix, a key that the server has masked in part, or a long run of letters and digits.
KEY_LIKE = re.compile(r"\bsk-|\*\*\*|(?=[a-zA-Z]*\d)[a-zA-Z\d]{24}")
# A word that shares this many characters in a row with a secret quotes part of it.
SHARED_CHARACTERS = 8


@dataclass(frozen=True)
class ServerError:
    status: int
    codes: str
    message: str

    @classmethod
    def of(cls, status: int, body: Any) -> Self:
        """Takes OpenAI's form of an error, bare or in a list, and any other body as it stands."""
        if isinstance(body, list) and len(body) == 1:
            return cls.of(status, body[0])
        if not isinstance(body, dict):
            return cls(status, "", str(body or ""))
        if body.get("error") and not body.get("message"):
            return cls.of(status, body["error"])
        message = body.get("message") or body.get("detail") or body or ""
        codes = " ".join(str(body[name]) for name in ("code", "type") if body.get(name))
        return cls(status, codes, message if isinstance(message, str) else json.dumps(message, ensure_ascii=False))

    def calls_for(self, workaround: str) -> bool:
        return self.status in (400, 422) and self._says(_patterns()["workarounds"][workaround])

    @property
    def reason(self) -> CallError:
        if self._says(_patterns()["filtered"]):
            return CallError.REFUSED
        if self._says(_patterns()["cut_off"]):
            return CallError.CUT_OFF
        if self.status == 429:
            return CallError.RATE_LIMITED
        return CallError.REJECTED if 400 <= self.status < 500 else CallError.SERVER_ERROR

    def as_fatal(self, model: str, secrets: Sequence[str]) -> Failure | None:
        """The failure that ends the run, if every further call would get this error too."""
        server, said = f"The server of the model {model}", self.explanation(secrets)
        if self.status == PAYMENT_REQUIRED or self._says(_patterns()["out_of_credit"]):
            return Failure(f"{server} takes no more calls: the account's quota or credit is used up. {said} {GO_ON}")
        if self.status in FATAL_STATUSES and self.reason != CallError.REFUSED:
            return InputError(f"{server} {FATAL_STATUSES[self.status]}. {said}")
        return None

    def explanation(self, secrets: Sequence[str]) -> str:
        """A sentence for the terminal that quotes the server, which may itself have quoted the key."""
        codes, message = (_without_secrets(text, secrets) for text in (self.codes, self.message))
        status = f"HTTP {self.status} ({codes})" if codes else f"HTTP {self.status}"
        return f'The server answered {status}: "{message}"' if message else f"The server answered {status}."

    def _says(self, pattern: str) -> bool:
        return bool(re.search(pattern, f"{self.codes} {self.message}", re.IGNORECASE | re.DOTALL))


def _without_secrets(text: str, secrets: Sequence[str]) -> str:
    parts = {
        secret[start : start + SHARED_CHARACTERS]
        for secret in secrets
        for start in range(len(secret) - SHARED_CHARACTERS + 1)
    }

    def shown(word: re.Match[str]) -> str:
        return HIDDEN if KEY_LIKE.search(word[0]) or any(part in word[0] for part in parts) else word[0]

    for secret in secrets:
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", HIDDEN, text)
    text = WORD.sub(shown, " ".join(text.split()))
    return one_line(text.encode(errors="replace").decode(), EXPLANATION_CHARACTERS)


@cache
def _patterns() -> dict[str, Any]:
    return read_toml(__package__, "server_errors.toml")
