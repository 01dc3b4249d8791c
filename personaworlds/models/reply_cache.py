"""A model's replies, a file each, in the private work folder."""

from dataclasses import dataclass

from personaworlds.storage.location import Location
from personaworlds.storage.ownership import Layout, json_keys

REPLIES = Layout({r"[0-9a-f]{2}/[0-9a-f]{64}\.json": json_keys("text")})


@dataclass(frozen=True)
class ReplyCache:
    folder: Location

    def get(self, key: str) -> bytes | None:
        return self._file(key).read_bytes() if self._file(key).exists() else None

    def put(self, key: str, content: bytes) -> None:
        self._file(key).write_bytes(content)

    def _file(self, key: str) -> Location:
        return self.folder / key[:2] / f"{key}.json"
