import hmac

import polars as pl
import pytest

from personaworlds.schemas.errors import InputError
from personaworlds.transforms.privacy.keys import PUBLIC_KEY, check_key, key_fingerprint, pseudonyms


@pytest.mark.parametrize("key", [PUBLIC_KEY, b"k" * 64, b"k" * 65, "clé-très-secrète-🔑".encode()])
@pytest.mark.parametrize("kind", ["user", "item"])
def test_a_pseudonym_is_the_start_of_an_hmac(key, kind):
    ids = ["7", "007", "NA", "", "名前", "7"]
    expected = [hmac.new(key, f"{kind}:{raw}".encode(), "sha256").hexdigest()[:20] for raw in ids]
    assert pseudonyms(pl.Series([*ids, None]), kind, key).to_list() == [*expected, None]


def test_integers_are_compared_as_text():
    assert pseudonyms(pl.Series([7]), "user", PUBLIC_KEY).equals(pseudonyms(pl.Series(["7"]), "user", PUBLIC_KEY))


def test_a_short_key_is_refused_without_being_quoted():
    check_key(b"sixteen-bytes-ok")
    with pytest.raises(InputError, match="at least 16 bytes") as refusal:
        check_key(b"fifteen-bytes-x")
    assert "fifteen" not in str(refusal.value)


def test_fingerprints_tell_keys_apart():
    assert key_fingerprint(b"a" * 16) == key_fingerprint(b"a" * 16) != key_fingerprint(b"b" * 16)
