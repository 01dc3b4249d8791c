"""The harness's prompts and word lists, all model-written."""

from functools import cache
from importlib.resources import files


@cache
def lines(name: str) -> list[str]:
    text = files(__name__).joinpath(f"{name}.txt").read_text("utf-8")
    return [line for line in text.splitlines() if line.strip() and not line.startswith("# ")]


def prompt(name: str) -> str:
    return " ".join(lines(name))
