"""Each study's own flags."""

import argparse


def _storage(command: argparse.ArgumentParser) -> None:
    """which chats are worth storing: gates before a memory with a budget"""


def _graph(command: argparse.ArgumentParser) -> None:
    """a memory that keeps its evidence, against a flat profile and plain retrieval"""


def _twins(command: argparse.ArgumentParser) -> None:
    """how an agent does with another user's profile, from nearly right to plainly wrong"""


def _quality(command: argparse.ArgumentParser) -> None:
    """five measures of a memory's snapshot, and how well each predicts task scores"""


STUDIES = {"storage": _storage, "graph": _graph, "twins": _twins, "quality": _quality}
