"""The baseline table of docs/baselines.md: `python -m benchmarks.baselines RELEASE... --out DIR`."""

import argparse
import contextlib
import json
import sys
from pathlib import Path

from personaworlds.harness.agents.registry import MODEL_FREE
from personaworlds.harness.history import Row
from personaworlds.pipeline.cli.main import main as personaworlds

# `graph` has a study of its own.
AGENTS = tuple(agent for agent in MODEL_FREE if agent != "graph")


def measure(release: str, out: Path) -> dict[str, Row]:
    """Each agent's summary. `evidence` is also compared with `no-history`."""
    summaries = {}
    for agent in AGENTS:
        against = ["--against", str(out / "no-history")] if agent == "evidence" else []
        command = ["eval", release, "--agent", agent, "--out", str(out / agent), "--restart", *against]
        with contextlib.redirect_stdout(sys.stderr):
            if status := personaworlds(command):
                sys.exit(status)
        summaries[agent] = json.loads((out / agent / "summary.json").read_bytes())
    return summaries


def table(summaries: dict[str, Row]) -> str:
    lead, asked = summaries["evidence"]["comparison"]["difference"], summaries["oracle"]
    rows = [["Type", "Tasks", *(f"`{agent}`" for agent in summaries), "`evidence` less `no-history`"]]
    rows.append(["---"] * len(rows[0]))
    for name, counts in asked["counts_by_type"].items():
        scores = [_figure(summary["by_type"][name]) for summary in summaries.values()]
        difference = _with_interval(lead["by_type"][name], lead["intervals"]["by_type"][name])
        rows.append([f"`{name}`", f"{counts['tasks']:,}", *scores, difference])
    overall = [_figure(summary["overall"]) for summary in summaries.values()]
    difference = _with_interval(lead["overall"], lead["intervals"]["overall"])
    rows.append(["**Overall**", f"{asked['counts']['tasks']:,}", *overall, difference])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _figure(score: float) -> str:
    return f"{score:z.2f}"


def _with_interval(score: float, interval: list[float] | None) -> str:
    return _figure(score) + (f" ({' to '.join(map(_figure, interval))})" if interval else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="+", metavar="RELEASE")
    parser.add_argument("--out", type=Path, default=Path("out/baselines"))
    arguments = parser.parse_args()
    for number, release in enumerate(arguments.releases, 1):
        print(f"{release}\n\n{table(measure(release, arguments.out / str(number)))}\n", flush=True)


if __name__ == "__main__":
    main()
