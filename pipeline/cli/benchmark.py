"""`personaworlds benchmark`: the reference benchmark, which anyone can rebuild."""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from personaworlds.console import counted, say, table_lines
from personaworlds.pipeline.cli import build
from personaworlds.pipeline.cli.flags import add_work, positive
from personaworlds.pipeline.inputs.simulated import write_feed
from personaworlds.pipeline.release.parquet import checksum
from personaworlds.pipeline.release.versions import StoredRelease
from personaworlds.schemas.manifest import Manifest
from personaworlds.transforms.simulation import FeedSpec

USERS, SEED = 1000, 1
SETTINGS = {
    "seed": SEED,
    "privacy.preset": "public",
    # It needs no download, and no neural network, whose rounding differs between processors.
    "topics.embedder": "lexical",
    "source.name": "The personaworlds simulator",
    "source.license": "apache-2.0",
    "source.credit": "Simulated by personaworlds. No real person's data is in it.",
}
CITATION = """\
@misc{{personaworlds-{program},
  title   = {{The personaworlds reference benchmark{reduced}}},
  author  = {{{{The personaworlds project}}}},
  version = {{{program}}},
  note    = {{Built by personaworlds {program}: {users}, seed {seed}, SHA-256 {digest}}}
}}"""
CAVEATS = """\
The checksums repeat on one machine with the same libraries. Other versions of them, or another processor, may change
the bytes; manifest.json lists the versions. The key, the seed and the simulator are public, so the test answers are
not secret."""


def add_flags(command: ArgumentParser) -> None:
    flag = command.add_argument
    flag("--out", required=True, metavar="DIR", help="the folder of versions, as for `build`")
    add_work(command)
    flag("--users", type=positive, default=USERS, metavar="N", help=f"for a trial; the reference has {USERS:,}")
    flag("--workers", type=positive, metavar="N", help="as for `build`; it does not change the data")


def run(arguments: Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        feed = Path(folder) / "feed.parquet"
        say(f"Simulating {counted(arguments.users, 'user')}.")
        write_feed(FeedSpec(users=arguments.users, seed=SEED), feed)
        build.run(_build_arguments(feed, arguments))
    manifest = StoredRelease.read(arguments.out).manifest
    print("", "SHA-256", *_checksum_lines(manifest), "", CAVEATS, "", _citation(manifest, arguments.users), sep="\n")


def _build_arguments(feed: Path, arguments: Namespace) -> Namespace:
    command = ArgumentParser()
    build.add_flags(command)
    settings = [f"--set={name}={value}" for name, value in (SETTINGS | {"tasks.users": arguments.users}).items()]
    given = Namespace(work=arguments.work, workers=arguments.workers, beam_args=[])
    return command.parse_args([str(feed), f"--out={arguments.out}", *settings], given)


def _digest(manifest: Manifest, folder: str = "") -> str:
    """The SHA-256 of what `sha256sum` prints for the Parquet files below `folder`, in order of path."""
    files = sorted(manifest.checksums.items())
    return checksum("".join(f"{digest}  {path}\n" for path, digest in files if path.startswith(folder)).encode())


def _checksum_lines(manifest: Manifest) -> list[str]:
    folders = [[folder, _digest(manifest, folder)] for folder in ("world/", "tasks/", "truth/")]
    return table_lines([*folders, ["all", _digest(manifest)]], "  ")


def _citation(manifest: Manifest, users: int) -> str:
    return CITATION.format(
        program=manifest.software["personaworlds"],
        reduced="" if users == USERS else ", at another size",
        users=counted(users, "user"),
        seed=SEED,
        digest=_digest(manifest),
    )
