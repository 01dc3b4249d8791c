"""Plants secrets in every part of a log, builds it on Beam, and searches all that the build wrote or printed."""

import io
import json

import polars as pl
import pyarrow as pa
import pytest

from personaworlds.pipeline.runtime.stage import Stage
from personaworlds.transforms.simulation import FeedSpec, simulate
from personaworlds.transforms.text.placeholders import KINDS
from tests import builds

KEY = "canary-key-9d41c7e0b2a85f63"
RAW_IDS = ["canary-user-", "canary-item-"]
UNMAPPED = ["canary-extra-value", "canary_extra_header"]
# Each detail, and the part of it that would give it away however it were spelled.
CONTACTS = {
    "wren.canary@finchmail.example": "finchmail",
    "+44 20 7946 0958": "7946 0958",
    "4111 1111 1111 1111": "1111 1111",
    "DE89370400440532013000": "370400440532013000",
    "219-09-9999": "219-09-9999",
    "203.0.113.77": "203.0.113",
    "https://siskin.example/p?id=1": "siskin",
    "@linnet_1987": "linnet_",
    "48 Goldcrest Avenue": "goldcrest",
    "password: dunnock#77": "dunnock",
    "passport no. K0482913": "0482913",
    "born on 14.03.1961": "14.03.1961",
    "47.60621, -122.33207": "47.60621",
}
TYPED_NAME, ITEM_NAME, CROWD_NAME = "Odalys Quackenbush", "#HarrietThistlewood", "#MarisolQuintero"
# The log's own words, which show that the search can see into what it searches.
ITEM_MARKER, TYPED_MARKER = "#yellowhammer", "the kettle is boiling over"


def planted_log():
    rows = simulate(FeedSpec(users=8, seed=3, rows_per_user=120)).rows
    row, details = pl.int_range(pl.len()), pl.lit(pl.Series(list(CONTACTS)))
    item = pl.col("object_id").rank("dense")
    rare = pl.col("user_id").n_unique().over("object_id") == 1
    first_users = pl.col("user_id").rank("dense") <= 4
    return rows.with_columns(
        user_id=RAW_IDS[0] + pl.col("user_id"),
        object_id=RAW_IDS[1] + pl.col("object_id"),
        object_text=pl.concat_str(
            "object_text",
            pl.when(item % 3 == 0).then(pl.lit(f"{ITEM_MARKER} {CROWD_NAME}")),
            pl.when(item % 4 == 0, rare, first_users).then(pl.lit(f"{ITEM_NAME} {ITEM_NAME.lower()}")),
            pl.when(item % 2 == 0).then(details.gather(item // 2 % len(CONTACTS))),
            separator=" ",
            ignore_nulls=True,
        ),
        user_text=pl.when(row % 5 == 0).then(
            f"tell {TYPED_NAME} that {TYPED_MARKER}, or try " + details.gather(row % len(CONTACTS))
        ),
        **{UNMAPPED[1]: pl.lit(UNMAPPED[0])},
    )


def readable(file):
    """A file's name and bytes, and its values where it is a table."""
    raw = file.read_bytes()
    parts = [file.name, raw.decode(errors="replace")]
    if raw.startswith(b"PAR1"):
        parts.append(json.dumps(pl.read_parquet(raw).to_dict(as_series=False), default=str, ensure_ascii=False))
    elif raw.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        table = (pa.ipc.open_file if raw.startswith(b"ARROW1") else pa.ipc.open_stream)(io.BytesIO(raw)).read_all()
        parts.append(json.dumps(table.to_pydict(), default=str, ensure_ascii=False))
    return "\n".join(parts)


def contents(folder):
    return "\n".join(readable(file) for file in folder.rglob("*") if file.is_file())


def found(canaries, text):
    text = text.lower()
    return [canary for canary in canaries if canary.lower() in text]


SECRETS = [KEY, *RAW_IDS, *UNMAPPED, *CONTACTS.values(), *TYPED_NAME.split()]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """The planted rows, and one that cannot be read, which goes to the report of bad rows."""
    rows = planted_log().cast(pl.String)
    unreadable = rows.head(1).with_columns(interaction_time=pl.lit(next(iter(CONTACTS))))
    file = tmp_path_factory.mktemp("canary-folder") / "log.csv"
    pl.concat([rows, unreadable]).write_csv(file)
    assert found([*SECRETS, ITEM_NAME], file.read_text(encoding="utf-8")) == [*SECRETS[1:], ITEM_NAME]
    return file


@pytest.mark.slow
def test_nothing_published_or_printed_holds_a_secret(log):
    out = log.parent / "out"
    built = builds.run_program("build", log, "--out", out, *builds.OFFLINE, key=KEY)
    assert built.status == 0, built.err
    user = pl.read_parquet(out / "1.0.0" / "world" / "users")["user_id"][0]
    results = [built, builds.run("show", out), builds.run("show", out, user), builds.run("validate", out)]
    assert [result.status for result in results] == [0] * 4

    published, printed = contents(out), "".join(result.out + result.err for result in results)
    assert found([ITEM_MARKER, TYPED_MARKER, CROWD_NAME], published) == [ITEM_MARKER, TYPED_MARKER, CROWD_NAME]
    assert found([*SECRETS, "thistlewood"], published + printed) == []
    assert found(["canary-folder"], published) == []

    redactions = json.loads((out / "1.0.0" / "manifest.json").read_bytes())["privacy"]["redactions"]
    assert set(redactions) == set(KINDS) - {"REDACTED"}


def test_the_spill_holds_no_raw_id_or_contact_detail(log, tmp_path, monkeypatch):
    spills = []

    def look_before_it_is_deleted(stage, job, results):
        spills.append(contents(tmp_path / "out.work"))
        run_finalize(stage, job, results)

    run_finalize = Stage.run_finalize
    monkeypatch.setattr(Stage, "run_finalize", look_before_it_is_deleted)
    builds.build(log, tmp_path / "out", key=KEY)
    assert found([ITEM_MARKER, TYPED_MARKER, "bad-rows"], spills[1]) == [ITEM_MARKER, TYPED_MARKER, "bad-rows"]
    assert found(SECRETS, "".join(spills) + contents(tmp_path / "out.work")) == []


def test_a_raw_id_in_an_expression_is_not_published(log, tmp_path):
    signal = f"CASE WHEN user_id = '{RAW_IDS[0]}staff' THEN 'ignore' ELSE interaction_type END"
    settings = (f"input.columns.interaction_type={signal}", "input.columns.user_id=user_id", "tasks.users=0")
    builds.build(log, tmp_path / "out", *(word for setting in settings for word in ("--set", setting)))
    assert found(RAW_IDS, contents(tmp_path / "out")) == []
    columns = json.loads((tmp_path / "out" / "1.0.0" / "manifest.json").read_bytes())["settings"]["input"]["columns"]
    assert (columns["user_id"], columns["interaction_type"]) == ("user_id", "(withheld)")
