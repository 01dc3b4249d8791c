"""The targets, and the table that sets the figures beside them."""

from collections.abc import Iterable

from benchmarks.quality.measures import Measures

AT_LEAST = {
    "Cited events on topic": 0.97,
    "Likes: precision": 0.95,
    "Likes: recall": 0.95,
    "Dislikes: precision": 0.9,
    "Dislikes: recall": 0.9,
    "Reversals found": 0.85,
    "Dynamics right": 0.85,
    "Habits: precision": 0.9,
    "Habits: recall": 0.6,
    "Motives: precision": 0.9,
    "Motives: recall": 0.6,
    "Lift on later positives": 2.0,
    "Users with a like": 0.35,
}
MOST_CLAIMS_PER_TASTE, MOST_FALSE_CLAIMS = 1.15, 0.1


def markdown(title: str, results: list[dict[str, Measures]], with_targets: bool) -> str:
    """Each result is one log's measures by method, the product first. Logs are pooled."""
    methods = list(results[0])
    lines = [[title, "Target", *methods], ["---"] * (2 + len(methods))]
    for name in dict.fromkeys(name for result in results for name in result[methods[0]]):
        figures = [
            _pooled([result[method][name] for result in results if name in result[method]]) for method in methods
        ]
        lines.append([name, _target(name, figures[0]) if with_targets else "", *map(_shown, figures)])
    return "\n".join(map(markdown_row, lines))


def markdown_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def _pooled(fractions: list[tuple[float, float]]) -> float | None:
    part, whole = map(sum, zip(*fractions, strict=True))
    return part / whole if whole else None


def _shown(figure: float | None) -> str:
    return "none" if figure is None else f"{figure:.3f}" if figure < 1.5 else f"{figure:.2f}"


def _target(name: str, figure: float | None) -> str:
    if name in AT_LEAST:
        text, met = f"≥ {AT_LEAST[name]}", figure is not None and figure >= AT_LEAST[name]
    elif " per " in name:
        most = MOST_FALSE_CLAIMS if name.endswith("per user") else MOST_CLAIMS_PER_TASTE
        text, met = f"≤ {most}", figure is not None and figure <= most
    else:
        return ""
    return text if met else f"{text}, **missed**"
