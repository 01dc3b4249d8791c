import pytest

from personaworlds.pipeline.config import fields, load_settings, publishable
from personaworlds.schemas.errors import InputError
from scripts.reference import pages
from tests.needs import REPOSITORY


def test_flags_win_over_the_file(tmp_path):
    (tmp_path / "s.toml").write_text("[claims]\nfdr = 0.2\nmin_support = 4\n", "utf-8-sig")
    settings = load_settings(str(tmp_path / "s.toml"), ["claims.fdr=0.01", "input.signals.4.5=ignore", "source.name=7"])
    assert (settings.claims.fdr, settings.claims.min_support, settings.source.name) == (0.01, 4, "7")
    assert settings.input.signals == {"4.5": "ignore"}


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("claims.min_suport=4", "Did you mean claims.min_support"),
        ("claim.fdr=0.1", "Did you mean claims.fdr"),
        ("fdr=0.1", "Did you mean claims.fdr"),
        ("claims.min_support=1", "claims.min_support: .* 2"),
        ("claims.fdr", "NAME=VALUE"),
        ("privacy.remove_names=Wren Finch", r"is missing .* remove_names = \["),
        ("privacy.keep_names=['Ada', '']", "privacy.keep_names: name 2 has no letter"),
    ],
)
def test_a_wrong_setting_is_explained(assignment, message):
    with pytest.raises(InputError, match=message):
        load_settings(None, [assignment])


def test_broken_toml_names_the_file_and_line(tmp_path):
    (tmp_path / "s.toml").write_text("[claims]\nfdr = often\n")
    with pytest.raises(InputError, match=r"s\.toml.*line 2"):
        load_settings(str(tmp_path / "s.toml"), [])


def test_paths_stay_out_of_the_manifest():
    assert publishable(load_settings(None, ["privacy.key_uri=/home/me/key"]))["privacy"]["key_uri"] == "(withheld)"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_of_names_is_read_from_its_file_and_stays_out_of_the_manifest(tmp_path, encoding):
    (tmp_path / "names.csv").write_bytes('# staff\r\nZoë Marsh \r\n\r\n"Finch, Wren"\r\n,\r\n'.encode(encoding))
    settings = load_settings(None, [f"privacy.remove_names={tmp_path / 'names.csv'}", "privacy.keep_names=['Ada']"])
    assert (settings.privacy.remove_names, settings.privacy.keep_names) == (("Finch, Wren", "Zoë Marsh"), ("Ada",))
    assert {publishable(settings)["privacy"][name] for name in ("remove_names", "keep_names")} == {"(withheld)"}


def test_every_setting_is_described():
    assert [name for name, field in fields() if not field.description] == []


@pytest.mark.parametrize("name", pages())
def test_the_reference_pages_are_current(name):
    assert (REPOSITORY / "docs" / name).read_text("utf-8") == pages()[name], "run `make reference`"
