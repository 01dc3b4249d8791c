"""The baseline table of docs/baselines.md: `python -m benchmarks.baselines RELEASE... [--split NAME]`."""

import argparse
import contextlib
import json
import sys
from pathlib import Path

from personaworlds.harness.agents.registry import MODEL_FREE
from personaworlds.harness.history import Row
from personaworlds.pipeline.cli.main import main as personaworlds

# `graph` has a study of its own, and `random` scores 0 by construction.
AGENTS = tuple(agent for agent in MODEL_FREE if agent not in ("graph", "random"))


def measure(release: str, out: Path, split: str | None) -> dict[str, Row]:
    """Each agent's summary."""
    summaries = {}
    for agent in AGENTS:
        command = ["eval", release, "--agent", agent, "--out", str(out / agent), "--restart"]
        command += ["--split", split] if split else []
        with contextlib.redirect_stdout(sys.stderr):
            if status := personaworlds(command):
                sys.exit(status)
        summaries[agent] = json.loads((out / agent / "summary.json").read_bytes())
    return summaries


def table(summaries: dict[str, Row]) -> str:
    """Only `rules`, and the overall figures, have intervals."""
    asked = summaries["oracle"]
    rows = [["Type", "Tasks", *(f"`{agent}`" for agent in summaries)], ["---"] * (2 + len(summaries))]
    for name, counts in asked["counts_by_type"].items():
        scores = (
            _with_interval(found["by_type"][name], found["intervals"]["by_type"][name] if agent == "rules" else None)
            for agent, found in summaries.items()
        )
        rows.append([f"`{name}`", f"{counts['tasks']:,}", *scores])
    overall = (_with_interval(found["overall"], found["intervals"]["overall"]) for found in summaries.values())
    rows.append(["**Overall**", f"{asked['counts']['tasks']:,}", *overall])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _figure(score: float) -> str:
    return f"{score:z.2f}"


def _with_interval(score: float, interval: list[float] | None) -> str:
    return _figure(score) + (f" ({' to '.join(map(_figure, interval))})" if interval else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="+", metavar="RELEASE")
    parser.add_argument("--out", type=Path, default=Path("out/baselines"))
    parser.add_argument("--split")
    arguments = parser.parse_args()
    for number, release in enumerate(arguments.releases, 1):
        summaries = measure(release, arguments.out / str(number), arguments.split)
        print(f"{release}\n\n{table(summaries)}\n", flush=True)


if __name__ == "__main__":
    main()
