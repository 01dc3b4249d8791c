import csv
import io
import json

from personaworlds import open_release
from tests import builds


def test_show_summarizes_a_release(simulated_out):
    result = builds.run("show", simulated_out)
    assert result.status == 0
    assert all(word in result.out for word in ("Version 1.0.0", "Users             30", "companion", "Commonest likes"))


def test_show_prints_a_users_claims_as_they_stood(simulated_out):
    release = open_release(simulated_out)
    claim = release.polars("claims").filter(kind="interest").row(0, named=True)
    start = release.polars("profiles", claim["user_id"])["first_ts"][0]
    whole = builds.run("show", simulated_out, claim["user_id"][:6])
    early = builds.run("show", simulated_out, claim["user_id"], "--as-of", start.isoformat())
    assert claim["statement"] in whole.out and "supporting" in whole.out and "Timeline" in whole.out
    assert early.status == 0 and "Claims (0)" in early.out and claim["statement"] not in early.out


def test_mistakes_exit_2(simulated_out, tmp_path):
    for arguments, words in [
        (("show", simulated_out, "sim-user-1"), "pseudonyms"),
        (("show", simulated_out, "--as-of", "yesterday"), "--as-of"),
        (("show", tmp_path), "not a release"),
        (("sql", simulated_out, "FROM event"), "The tables are"),
        (("sql", simulated_out, ""), "empty"),
    ]:
        result = builds.run(*arguments)
        assert result.status == 2 and words in result.err


def test_sql_writes_json_and_csv_that_programs_can_read(simulated_out):
    query = "SELECT count(*) AS n, sum(1) AS n, [1, 2] AS list, TIMESTAMPTZ '2026-01-02 03:04' AS ts FROM users"
    as_json, as_csv = (builds.run("sql", simulated_out, query, "--format", form).out for form in ("json", "csv"))
    assert json.loads(as_json) == [{"n": 30, "n_1": 30, "list": [1, 2], "ts": "2026-01-02T03:04:00+00:00"}]
    assert as_csv == 'n,n_1,list,ts\n30,30,"[1, 2]",2026-01-02T03:04:00Z\n'


def test_text_stays_text_in_spreadsheets_and_terminals(simulated_out):
    query = """SELECT '=1+1' AS "@name", -1 AS number, chr(27) || '[2J' AS code"""
    rows = list(csv.reader(io.StringIO(builds.run("sql", simulated_out, query, "--format", "csv").out)))
    assert [row[:2] for row in rows] == [["'@name", "number"], ["'=1+1", "-1"]]
    assert "\x1b" not in builds.run("sql", simulated_out, query).out
