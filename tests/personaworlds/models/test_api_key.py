import pytest

from personaworlds.models.endpoint import api_key
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.writer import ModelSettings


def test_a_key_file_needs_no_variable(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbfmade-up\r\n")
    assert api_key(ModelSettings(model="m", api_key_uri=str(tmp_path / "key"))) == "made-up"


def test_a_key_given_as_the_files_name_is_not_shown():
    with pytest.raises(InputError, match="api_key_uri") as refusal:
        api_key(ModelSettings(model="m", api_key_uri="sk-made-up"))
    assert "made-up" not in str(refusal.value)
