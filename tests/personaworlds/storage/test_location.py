"""Paths and URIs. tests/cluster reads and writes real object stores."""

import pytest

from personaworlds.storage.location import Location


def test_a_login_and_options_travel_but_are_never_shown():
    file = Location.of("s3://id:hush@bucket/folder/?region=eu-west-1") / "file"
    assert (str(file), file.path, file.name) == ("s3://bucket/folder/file", "bucket/folder/file", "file")
    assert "hush" not in repr(file)
    assert file.parent.query == "id:hush@?region=eu-west-1"


def test_an_at_sign_in_a_name_is_no_login():
    assert Location.of("gs://bucket/a@b/c") == Location("bucket/a@b/c", "gs")


def test_a_write_that_fails_keeps_the_old_content(tmp_path):
    file = Location.of(tmp_path / "file")
    file.write_bytes(b"old")
    with pytest.raises(KeyError), file.writing() as stream:
        stream.write(b"half")
        raise KeyError
    assert file.read_bytes() == b"old"
    assert file.parent.children() == [file]
