"""No command deletes or overwrites a file that it did not make."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest

from personaworlds import open_release
from personaworlds.pipeline.cli.main import COMMANDS
from personaworlds.pipeline.runtime.supervisor import _runner_failure
from personaworlds.storage.location import Location
from tests import releases
from tests.builds import OFFLINE, run
from tests.logs import as_csv, write
from tests.releases import LONER, files_with, pseudonym

RUN, USER = "0123456789abcdef", "0123456789abcdef0123"
QUICK = (*OFFLINE, "--set", "tasks.users=0")
# Names close to ours, and names inside the folders that we make, which no command needs.
NEARBY = (
    *("notes.txt", "log.csv", ".partial/draft", ".thesis.partial", ".run.json.partial", "key.partial", "runner.log"),
    *("runs/march/log.csv", "runs/forget/list.txt", f"runs/{RUN}/notes.txt", f"runs/{RUN}/spill/rows/mine.arrow"),
    *(f"runs/{RUN}/job.pickle", "cache/pip/wheel", "cache/replies/letter.txt", f"cache/replies/ab/{'ab' * 32}.json"),
    *("staged/photo.jpg", "staged/world/map.png", "users/abc.html", f"{USER}.jsonl", f"backend/{USER}/profile.json"),
    *("backend/server.py", "feed.truth/notes.txt", "0.1.0/README.md", "0.1.0/world/events/part-00000.parquet"),
)


def commands(log="proj/runs/march/real.csv", out="worlds", work="proj", to="mine"):
    """Each command's runs, in an order in which they work. A new command needs its line here."""
    build = ("build", log, "--out", out, "--work", work, *QUICK)
    evaluate = ("eval", "release", "--agent", "random", "--limit", 2, "--out", to)
    export = ("export", "release", "--users", 1, "--out", to, "--format")
    return {
        "inspect": [("inspect", log, "--draft", f"{to}/settings.toml")],
        "build": [build, (*build, "--stage", "--set", "seed=1")],
        "publish": [("publish", out, "--work", work)],
        "forget": [("forget", out, "--work", work, "--user", "7", "--purge")],
        "simulate": [("simulate", "--users", 1, "--rows-per-user", 5, "--out", f"{to}/feed.csv")] * 2,
        "eval": [evaluate, (*evaluate, "--restart")],
        "compare": [("compare", "mine", "--plot", f"{to}/runs.svg")] * 2,
        "failures": [("failures", "release", to)],
        "study": [("study", "twins", "release", "--users", 1, "--out", to)] * 2,
        "export": [(*export, "personamem-v3"), (*export, "jsonl"), (*export, "longmemeval")],
        "benchmark": [("benchmark", "--users", 2, "--out", f"{out}-reference", "--work", f"{work}-reference")],
        "report": [("report", "release", "--users", n, "--out", to) for n in (2, 1)],
        "topics": [("topics", "release", "--draft", f"{to}/draft.csv")],
        "validate": [("validate", out)],
        "show": [("show", out)],
        "sql": [("sql", out, "FROM users")],
        "diff": [("diff", "release", out)],
        "serve": [("serve", "release", pseudonym(LONER), "--as-of", "2026-04-01", "--log", f"{to}/served.jsonl")],
    }


@pytest.fixture
def home(once, small_log, tmp_path, monkeypatch):
    shutil.copytree(releases.small_out(once, small_log), tmp_path / "release")
    write(tmp_path / "proj/runs/march/real.csv", as_csv())
    monkeypatch.chdir(tmp_path)
    return tmp_path


def state(paths):
    return {path: os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_bytes() for path in paths}


def succeeds(*arguments):
    result = run(*arguments)
    assert result.status == 0, (arguments, result.err)
    return result


@pytest.mark.slow
def test_every_command_leaves_the_users_files_unchanged(home):
    assert commands().keys() == COMMANDS.keys(), "Give each command its line in `commands`."
    for folder in ("worlds", "proj", "mine"):
        for name in NEARBY:
            write(home / folder / name, f"my {name}")
        (home / folder / "empty").mkdir()
        (home / folder / f".{'a' * 32}.partial").symlink_to(home / "release/1.0.0")
        (home / folder / f"runs/{'f' * 16}").symlink_to(home / "elsewhere")
    write(home / "elsewhere/embedder", "mine")
    mine = state(home.rglob("*"))

    with mock.patch("personaworlds.pipeline.cli.serve.make_server"):
        for arguments in (arguments for runs in commands().values() for arguments in runs):
            succeeds(*arguments)
            assert state(mine) == mine, arguments
            # The user drops a file into every folder that the command made.
            made = [path for path in home.rglob("*") if path.is_dir() and path not in mine]
            mine |= state([*made, *(write(folder / "dropped.txt", "mine") for folder in made)])

    assert (home / "worlds/1.0.0/WITHDRAWN.md").exists() and open_release("worlds").version == "3.0.0"
    assert files_with(home / "worlds/1.0.0", pseudonym("7")) == []
    left = {file.name for file in (home / "proj").rglob("*") if file not in mine}
    assert left == {"last-run.json", "tombstones.json"}
    assert not list(home.glob("mine/backend/*/instagram.json")) and len(list(home.glob("mine/users/*.html"))) == 2


TAKEN = [
    *(("build", 0, name) for name in ("worlds/LATEST", "proj/bad-rows.csv", "proj/last-run.json")),
    *(("build", 1, f"proj/staged{name}") for name in (".json", "/README.md", "/manifest.json")),
    *(("eval", 1, f"mine/{name}") for name in ("summary.json", "run.json", "results.parquet", "answers.jsonl")),
    *(("study", 0, f"mine/{name}") for name in ("scores.csv", "plot.svg")),
    *(("simulate", 0, f"mine/feed.{name}") for name in ("csv", "truth/topics.parquet")),
    ("compare", 0, "mine/runs.svg"),
    ("export", 1, "mine/export.json"),
    ("export", 2, "mine/longmemeval.json"),
    ("report", 0, "mine/index.html"),
    ("topics", 0, "mine/draft.csv"),
]


@pytest.mark.parametrize(("command", "number", "name"), TAKEN)
def test_a_name_that_the_user_has_taken_is_refused_before_the_work(home, command, number, name):
    for kind in ("file", "link"):
        write(home / name, '{"agent": "mine", "version": "1.0.0"}')
        if kind == "link":
            (home / name).unlink()
            (home / name).symlink_to(home / "nowhere")
        before = state(home.rglob("*"))
        result = run(*commands()[command][number])
        assert (result.status, name in result.err) == (2, True), result.err
        assert state(home.rglob("*")) == before


@pytest.mark.parametrize(
    ("command", "name", "change"),
    [
        ("simulate", "feed.csv", lambda text: text + "u1,i1,1775170889,like,#Mine\n"),
        ("study", "scores.csv", lambda text: text.replace("\n", ",notes\n")),
        ("eval", "answers.jsonl", lambda _: '{"task_id": "t1", "choice": 0}\n'),
    ],
)
def test_our_file_becomes_the_users_once_it_holds_their_data(home, command, name, change):
    first, again = commands()[command]
    succeeds(*first)
    text = write(home / "mine" / name, change((home / "mine" / name).read_text())).read_text()
    assert (run(*again).status, (home / "mine" / name).read_text()) == (2, text)


def test_a_purge_leaves_the_users_files_that_have_our_names(home):
    names = ("bad-rows.csv", "staged.json", "runner.log", "staged/README.md", "staged/manifest.json", "cache/replies/a")
    mine = state(write(home / "release.work" / name, "mine") for name in names)
    succeeds("forget", "release", "--user", LONER, "--purge")
    assert state(mine) == mine


def test_another_programs_latest_is_not_ours(home):
    write(home / "worlds/LATEST", "4.2.0\n")
    assert (run(*commands()["build"][0]).status, (home / "worlds/LATEST").read_text()) == (2, "4.2.0\n")


def test_links_in_the_work_folder_stay_and_staged_is_not_followed(home):
    work = home / "release.work"
    write(home / "safe/tombstones.json", '{"key": "00", "marks": []}')
    (home / "disk").mkdir()
    work.mkdir()
    for name, target in {"staged": "kept", "runs": "disk", "tombstones.json": "safe/tombstones.json"}.items():
        (work / name).symlink_to(home / target)
    shutil.copytree(home / "release/1.0.0", home / "kept")
    before = state([*work.iterdir(), *(home / "kept").rglob("*")])
    succeeds("forget", "release", "--user", LONER, "--purge")
    assert state(before) == before and not list((home / "disk").iterdir())
    assert '"marks": []' not in (home / "safe/tombstones.json").read_text()


def test_the_runners_output_goes_beside_the_run_if_its_name_is_taken(tmp_path):
    job = mock.Mock(work=Location.of(tmp_path), folder=Location.of(tmp_path / "runs" / RUN))
    for output in (b"first", b"second"):
        assert f"{tmp_path}/runner.log" in str(_runner_failure(job, output))
    write(tmp_path / "runner.log", "mine")
    assert f"{RUN}/runner.log" in str(_runner_failure(job, b"third"))
    assert (tmp_path / "runner.log").read_text() == "mine"


@contextmanager
def read_only_folder():
    """Root may write anywhere, so the system's refusal is played for the probe."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o555)
        real = os.open

        def refusing(path, flags, *more, **options):
            if str(path).startswith(folder) and flags & (os.O_WRONLY | os.O_RDWR):
                raise PermissionError(13, "Permission denied")
            return real(path, flags, *more, **options)

        with mock.patch("os.open", refusing if os.geteuid() == 0 else real):
            yield Path(folder)


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        *((command, flag) for command in ("build", "publish", "forget") for flag in ("out", "work")),
        *((command, "to") for command in ("simulate", "eval", "compare", "study", "export", "report", "topics")),
    ],
)
def test_an_unwritable_folder_is_refused_before_the_work(home, command, flag):
    before = state(home.rglob("*"))
    with read_only_folder() as folder:
        result = run(*commands(**{flag: folder / "new"})[command][0])
        assert (result.status, f"{folder}/new cannot be written" in result.err) == (2, True), result.err
        assert not list(folder.iterdir()) and state(home.rglob("*")) == before


def test_a_dry_run_notices_an_unwritable_folder(home):
    with read_only_folder() as folder:
        assert "cannot be written" in run(*commands(out=folder)["build"][0], "--dry-run").err


def test_what_version_0_1_left_in_a_work_folder_is_recognized(home):
    """The names and first bytes are those of a run of that version."""
    work, user = home / "release.work", pseudonym(LONER)
    for name, start in {
        **dict.fromkeys((f"runs/{RUN}/facts/tidy.json", f"runs/{RUN}/receipts/ingest/0.json"), b"{"),
        **dict.fromkeys((f"runs/{RUN}/spill/rows/0-0.arrow", f"runs/{RUN}/spill/cohort/twin_pool.arrow"), b"ARROW1"),
        f"runs/{RUN}/job.pickle": b"\x80\x04",
        f"runs/{RUN}/embedder": b"",
        "runs/forget/world/users/part-00000.parquet": b"PAR1",
        "runner.log": b'Traceback (most recent call last):\n  File "/a/pipeline/driver.py", line 60, in _run_here\n',
    }.items():
        write(work / name, start + user.encode())
    write(work / "staged.json", '["1.0.0"]')
    shutil.copytree(Path(__file__).parents[2] / "formats/1/1.0.0", work / "staged")
    succeeds("forget", "release", "--user", LONER, "--purge")
    assert [file.name for file in work.iterdir()] == ["tombstones.json"]
