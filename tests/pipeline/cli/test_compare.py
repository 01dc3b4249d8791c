import io
import shutil
import subprocess
from xml.etree import ElementTree

import polars as pl
import pytest
from markdown_it import MarkdownIt

from personaworlds.harness.scoring.retrieval import RECALL_AT
from tests.builds import run
from tests.evaluations import keys, run_eval, score_file

AWKWARD = r"=a|b_$c$ & <i>*{%#~^\x"


@pytest.fixture(scope="module")
def runs(simulated_out, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    run_eval(simulated_out, folder / "_random", "--agent", "random", "--users", 6)
    run_eval(simulated_out, folder / AWKWARD, "--agent", "oracle", "--users", 4, "--against", folder / "_random")
    cited = keys(simulated_out).select("task_id", cites="evidence_seqs").to_dicts()
    score_file(simulated_out, folder / "misses", [answer | {"cites": [-1]} for answer in cited])
    score_file(simulated_out, folder / "finds", cited, "--against", folder / "misses")
    return folder


def compare(*arguments, status=0):
    result = run("compare", *arguments)
    assert result.status == status, result.err
    return result


def table(*arguments):
    return pl.read_csv(io.StringIO(compare(*arguments, "--format", "csv").out))


def summary(folder):
    return pl.read_json(folder / "summary.json").row(0, named=True)


def test_the_table_has_the_paired_differences_on_shared_tasks(runs):
    rows, against = table(runs / "_random", runs / AWKWARD), summary(runs / AWKWARD)["comparison"]
    overall = rows.row(-1, named=True)
    assert (overall["run"], overall["type"], overall["mean"]) == (f"'{AWKWARD}", "overall", 1)
    assert overall["difference"] == pytest.approx(against["difference"]["overall"], abs=1e-4)
    assert [overall["difference_low"], overall["difference_high"]] == against["difference"]["intervals"]["overall"]
    assert rows.filter(pl.col("type") != "overall", run="_random")["tasks"].sum() == against["tasks"]


def test_runs_that_only_retrieve_are_compared_by_recall(runs):
    assert "recall_at_10" in compare(runs / "misses", runs / "finds").err
    assert table(runs / "misses", runs / "finds", "--metric", "f1")["difference"][-1] == 1
    against = summary(runs / "finds")["comparison"]["retrieval"]["recall_at_1"]
    assert against["tasks"] > 0 and against["difference"]["overall"] == 1


def test_names_stay_text_in_markdown_and_in_the_plot(runs, tmp_path):
    shown = compare(runs / "_random", runs / AWKWARD, "--format", "markdown", "--plot", tmp_path / "p.svg").out
    page = ElementTree.fromstring(MarkdownIt().enable("table").render(shown))
    assert [cell.text for cell in page.iter("th")][2:] == ["_random", AWKWARD, f"{AWKWARD} less _random"]
    texts = {text.text for text in ElementTree.parse(tmp_path / "p.svg").iterfind(".//{*}text")}
    assert {"_random", AWKWARD, "overall", "Each run less _random, with paired 95% intervals"} <= texts


def test_names_stay_text_in_latex(runs):
    escaped = r"=a\textbar{}b\_\$c\$ \& \textless{}i\textgreater{}{*}\{\%\#\textasciitilde{}\textasciicircum{}"
    assert rf"& {escaped}\textbackslash{{}}x \\" in compare(runs / AWKWARD, "--format", "latex").out


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(runs, tmp_path):
    shown = compare(runs / "_random", runs / AWKWARD, "--format", "latex").out
    (tmp_path / "t.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{shown}\end{{document}}")
    subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)


def test_a_run_of_an_earlier_version_is_read(runs, tmp_path):
    for name, metric in (("_random", "score"), ("finds", "recall")):
        old = shutil.copytree(runs / name, tmp_path / name)
        results = pl.read_parquet(old / "results.parquet").drop("counted", "type_tasks", "cut_prompts", *RECALL_AT)
        results.write_parquet(old / "results.parquet")
        assert f"Mean {metric} on" in compare(old, runs / name).err
        assert set(table(old, runs / name)["difference"]) == {0}


def test_bad_usage_says_what_to_do(runs, simulated_out, tmp_path):
    for name in ("feed_ranking", "find_post"):
        run_eval(simulated_out, tmp_path / name, "--agent", "random", "--types", name, "--limit", 2)
    other, damaged = (shutil.copytree(runs / "_random", tmp_path / name) for name in ("other", "damaged"))
    (other / "run.json").write_text('{"release": "x", "form": "closed", "agent": "a"}')
    (damaged / "results.parquet").write_text("no")
    for arguments, message in [
        ([tmp_path], "no finished run"),
        ([damaged], "is damaged"),
        ([runs / "_random", other], "another release"),
        ([runs / "finds", runs / "finds"], "named twice"),
        ([runs / "_random", runs / "finds"], "finds has no score"),
        ([tmp_path / "feed_ranking", tmp_path / "find_post"], "no task in common"),
        ([runs / "finds", "--plot", tmp_path / "p.png"], "ends in .svg"),
        ([runs / "finds", "--plot", simulated_out / "p.svg"], "holds only releases"),
    ]:
        assert message in compare(*arguments, status=2).err
