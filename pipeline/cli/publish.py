"""`personaworlds publish`"""

from argparse import ArgumentParser, Namespace

from personaworlds.console import warn
from personaworlds.pipeline.cli.flags import add_work
from personaworlds.pipeline.cli.release_summary import announce
from personaworlds.pipeline.release.coverage import language_warning
from personaworlds.pipeline.release.publishing.staging import publish_staged
from personaworlds.pipeline.workdir.folders import Folders


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("out", metavar="DIR", help="the build's --out folder")
    add_work(command)


def run(arguments: Namespace) -> None:
    folders = Folders.of(arguments.out, arguments.work)
    folders.require_writable()
    with folders.locked():
        outcome = publish_staged(folders)
    announce(outcome, folders, arguments.work)
    if warning := language_warning(outcome.release.manifest.languages):
        warn(warning)
