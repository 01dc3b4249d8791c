"""Add up the points that a candidate earns for its signs."""

from .text import lines

POINTS = {(card, sign): float(points) for card, sign, points in map(str.split, lines("points"))}


def tally(card: str, **signs: float) -> float:
    """Sum the signs, each times its points on one card of lists/points.txt."""
    return sum(POINTS.get((card, sign), 0) * value for sign, value in signs.items())
