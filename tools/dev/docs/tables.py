"""The cells and tables that the manual's figures are made of."""

from collections.abc import Iterable
from statistics import geometric_mean

from study import Point


def table(header: list[str], rows: Iterable[Iterable[object]], text_columns: int = 1) -> str:
    rule = ["---" if i < text_columns else "---:" for i in range(len(header))]
    return "".join("| " + " | ".join(map(str, row)) + " |\n" for row in [header, rule, *rows])


def geomean(points: list[Point], base: str, other: str = "tuned") -> str:
    return f"{geometric_mean(point.ratio(base, other) for point in points):.3f}" if points else ""


def worst(points: list[Point], base: str, other: str = "tuned") -> str:
    return f"{max(point.ratio(base, other) for point in points):.2f}"
