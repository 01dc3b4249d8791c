from personaworlds.pipeline.runtime import derived_data
from personaworlds.schemas import package_data


def test_a_value_is_derived_once_unless_its_file_is_damaged_or_from_another_program(tmp_path, monkeypatch):
    calls = []

    def words():
        calls.append(1)
        return ["a", "b"]

    def in_a_new_process():
        return package_data.derived(words)(), len(calls)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(package_data, "derive", None)
    derived_data.keep_on_disk()
    assert in_a_new_process() == in_a_new_process() == (["a", "b"], 1)
    (file,) = (tmp_path / "personaworlds/derived").iterdir()
    file.write_bytes(file.read_bytes().replace(b"\x01b", b"\x01c"))
    assert in_a_new_process() == (["a", "b"], 2)
    monkeypatch.setattr(derived_data, "_sources", lambda: b"another program")
    assert in_a_new_process() == (["a", "b"], 3)
