"""`personaworlds simulate`"""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from personaworlds.pipeline.cli.flags import positive
from personaworlds.pipeline.inputs.simulated import write_feed
from personaworlds.transforms.simulation import FeedSpec


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("--users", type=positive, required=True, metavar="N")
    command.add_argument("--out", required=True, metavar="FILE", help="a .csv or .parquet file")
    command.add_argument("--seed", type=int, default=0, metavar="N")
    command.add_argument("--days", type=positive, default=28, metavar="N", help="default: 28")
    command.add_argument("--rows-per-user", type=positive, default=1100, metavar="N", help="on average (default: 1100)")
    command.add_argument(
        "--items", type=positive, metavar="N", help="the size of the catalogue (default: follows the rows)"
    )


def run(arguments: Namespace) -> None:
    spec = FeedSpec(**{name: getattr(arguments, name) for name in ("users", "seed", "days", "rows_per_user", "items")})
    feed, *truth = write_feed(spec, Path(arguments.out))
    print(f"Wrote a synthetic feed to {feed}, and what was planted in it to {truth[0].parent}.")
    print(f"Next: personaworlds build {shlex.quote(str(feed))} --out worlds")
