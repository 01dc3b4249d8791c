"""Each study's own flags."""

import argparse


def _storage(command: argparse.ArgumentParser) -> None:
    """which chats are worth storing: gates before a memory with a budget"""
    memories = ("facts", "rag", "graph", "text-memory", "mem0")
    command.add_argument("--memory", choices=memories, default="facts", help="behind the gates (default: facts)")
    _model_flags(command, "also run the gates' model forms, with this model")


def _graph(command: argparse.ArgumentParser) -> None:
    """a memory that keeps its evidence, against a flat profile and plain retrieval"""


def _twins(command: argparse.ArgumentParser) -> None:
    """how an agent does with another user's profile, from nearly right to plainly wrong"""
    command.add_argument("--agent", default="evidence", metavar="NAME", help="as for eval (default: evidence)")
    _model_flags(command, "the model behind a built-in agent")
    command.set_defaults(profile=None)


def _quality(command: argparse.ArgumentParser) -> None:
    """five measures of a memory's snapshot, and how well each predicts task scores"""
    command.add_argument("--memory", metavar="MODULE:CLASS", help="also measure a memory of your own")
    _model_flags(command, "also measure the notes that this model writes")


def _model_flags(command: argparse.ArgumentParser, purpose: str) -> None:
    """What `eval_settings` reads."""
    command.add_argument("--model", metavar="NAME", help=purpose)
    command.add_argument("--base-url", metavar="URL", help="an OpenAI-compatible server (default: OpenAI)")
    command.add_argument("--set", action="append", default=[], metavar="a.b=VALUE", help="see docs/evaluation.md")
    command.set_defaults(judge=None, max_tokens=None)


STUDIES = {"storage": _storage, "graph": _graph, "twins": _twins, "quality": _quality}
