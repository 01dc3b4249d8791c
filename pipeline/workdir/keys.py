"""Where the pseudonym key comes from. Workers are sent only its location, and read it themselves."""

import os
import secrets
from dataclasses import dataclass

from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.storage.location import Location, partial_name
from personaworlds.transforms.privacy.keys import PUBLIC_KEY, check_key, key_fingerprint

KEY_VARIABLE = "PERSONAWORLDS_KEY"


@dataclass(frozen=True)
class KeySource:
    public: bool
    file: Location | None
    fingerprint: str

    def read(self) -> bytes:
        key = _read(self.public, self.file)
        if key is None or key_fingerprint(key) != self.fingerprint:
            raise InputError(
                f"A worker does not have the key that the build started with. Give every worker the same "
                f"{KEY_VARIABLE}, or unset it everywhere and name a file that they can all read in privacy.key_uri."
            )
        return key


def find_key(privacy: PrivacySettings, work: Location | None) -> KeySource | None:
    """The key that was given, or else one made earlier in this local `work` folder."""
    public = privacy.preset == "public"
    file = Location.of(privacy.key_uri) if privacy.key_uri else None
    if file is None and work is not None and made_key_file(work).exists():
        file = made_key_file(work)
    key = _read(public, file)
    if key is None:
        return None
    check_key(key)
    return KeySource(public, file, key_fingerprint(key))


def make_key(work: Location) -> KeySource:
    key, file = secrets.token_hex(32).encode(), made_key_file(work)
    if file.is_link:
        raise InputError(f"{file} is a link to a file that is not there. Restore that key, or remove the link.")
    partial = (work / partial_name()).path
    with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
        stream.write(key + b"\n")
        stream.flush()
        os.fsync(stream.fileno())
    os.replace(partial, file.path)
    return KeySource(False, file, key_fingerprint(key))


def made_key_file(work: Location) -> Location:
    return work / "key"


def _read(public: bool, file: Location | None) -> bytes | None:
    if public:
        return PUBLIC_KEY
    if KEY_VARIABLE in os.environ:
        return os.fsencode(os.environ[KEY_VARIABLE])
    return read_key_file(file) if file else None


def read_key_file(file: Location) -> bytes:
    try:
        # Editors add a byte-order mark and a final line end, which the variable would not have.
        return file.read_bytes().removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n")
    except OSError:
        # The value is not repeated: it may be the key itself, pasted in the wrong place.
        raise InputError("privacy.key_uri does not name a file that can be read. Give the key file's path.") from None
