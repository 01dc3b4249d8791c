import pytest

from personaworlds.storage.location import Location
from tests import builds
from tests.cluster.releases import differences, upload


@pytest.fixture(params=["s3", "gcs"])
def uri(request):
    return request.getfixturevalue(request.param)


def test_folders_behave_as_on_a_disk(uri):
    root = Location.of(uri("root"))
    for name in ("a/deep/file", "a/file", "ab"):
        (root / name).write_bytes(name.encode())
    assert [child.name for child in root.children()] == ["a", "ab"]
    assert [child.name for child in (root / "a").children()] == ["deep", "file"]
    assert (root / "absent").children() == []

    (root / "a").delete()
    (root / "a").delete_if_empty()
    assert len(root.files()) == 3
    for file in (root / "a").files():
        file.delete()
    assert root.files() == [root / "ab"]
    assert (root / "ab").read_bytes() == b"ab"


def test_a_write_that_fails_leaves_no_object(uri):
    file = Location.of(uri("file"))
    with pytest.raises(KeyError), file.writing() as stream:
        stream.write(b"half")
        raise KeyError
    assert not file.exists()


def test_build_validate_and_show(uri, log, local_parquet):
    arguments = upload(log, uri)
    built = builds.run_program(*arguments, key=None)
    assert built.status == 0, built.err
    assert differences(uri("out/1.0.0"), local_parquet) == []
    assert Location.of(uri("work/runs")).files() == []

    validated = builds.run_program("validate", uri("out"))
    assert validated.status == 0, validated.out + validated.err
    query = "SELECT user_id || ',' || name FROM users ORDER BY user_id LIMIT 1"
    row = builds.run_program("sql", uri("out"), query, "--format", "csv").out.splitlines()[1]
    user, name = row.strip('"').split(",")
    assert name in builds.run_program("show", uri("out"), user).out

    again = builds.run_program(*arguments, "--set", "seed=1", key=None)
    assert again.status == 0, again.err
    *versions, latest = [child.name for child in Location.of(uri("out")).children()]
    assert len(versions) == 2
    assert Location.of(uri(f"out/{latest}")).read_bytes().decode().strip() == versions[-1]
    assert differences(uri("out/1.0.0"), local_parquet) == []

    Location.of(uri("out/1.0.0/world/events/part-00001.parquet")).write_bytes(b"damaged")
    assert builds.run_program("validate", uri("out/1.0.0")).status == 1


def test_a_glob_finds_files_in_folders(uri, small_log, tmp_path):
    Location.of(uri("logs/day=1/log.csv")).write_bytes(small_log.read_bytes())
    planned = builds.run_program("build", uri("logs/day=*/*.csv"), "--out", tmp_path / "out", "--dry-run")
    assert planned.status == 0, planned.err
    assert "1 split" in planned.out


def test_no_key_is_made_up(uri, small_log):
    refused = builds.run_program("build", small_log, "--out", uri("out"), "--work", uri("work"), key=None)
    assert refused.status == 2
    assert "never made up" in refused.err
    assert Location.of(uri("work")).files() == []


def test_s3_refuses_the_wrong_secret_in_one_message(s3, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another-secret")
    refused = builds.run_program("show", s3("out"))
    assert refused.status in (2, 3)
    assert "SignatureDoesNotMatch" in refused.err
    assert "Traceback" not in refused.err


def test_the_users_objects_outlast_a_build_a_mend_and_a_purge(uri, small_log):
    out, work = Location.of(uri("out")), Location.of(uri("work"))
    mine = [out / ".partial/draft", out / "0.1.0/notes", work / "runs/march/log.csv", work / "staged/notes"]
    for file in mine:
        file.write_bytes(b"mine")
    folders = (uri("out"), "--work", uri("work"))
    build = ("build", small_log, "--out", *folders, *builds.OFFLINE, "--set", "tasks.users=0")
    for command in ((*build, "--stage"), ("publish", *folders)):
        assert builds.run(*command).status == 0
    mine.append(out / "1.0.0/world/events/notes")
    mine[-1].write_bytes(b"mine")
    (out / "1.0.0/world/events/part-00000.parquet").write_bytes(b"damaged")
    assert "Mended" in builds.run(*build).err
    assert builds.run("forget", *folders, "--user", "sim-user-000001", "--purge").status == 0

    assert {file.read_bytes() for file in mine} == {b"mine"}
    left = {file.name for file in [*(out / "1.0.0").files(), *work.files()] if file not in mine}
    assert left == {"WITHDRAWN.md", "last-run.json", "tombstones.json"}
