"""The cells and tables that the manual's figures are made of."""

from collections import Counter
from collections.abc import Iterable
from statistics import geometric_mean
from typing import Any

from study import FASTEST_PYTORCH, PYTORCH, Point, Study


def table(header: list[str], rows: Iterable[Iterable[object]], text_columns: int = 1) -> str:
    rule = ["---" if i < text_columns else "---:" for i in range(len(header))]
    return "".join("| " + " | ".join(map(str, row)) + " |\n" for row in [header, rule, *rows])


def side_name(side: str) -> str:
    return "PyTorch's fastest" if side == FASTEST_PYTORCH else f"`{side}`"


def ratio_cells(comparison: dict[str, Any]) -> list[str]:
    """The geomean, its interval and the median, of what `isokern compare` gives as JSON."""
    low, high = comparison["geomean_ci"]
    return [f"{comparison['geomean']:.3f}", f"{low:.3f} to {high:.3f}", f"{comparison['median']:.3f}"]


def geomean(points: list[Point], base: str, other: str = "tuned") -> str:
    return f"{geometric_mean(point.ratio(base, other) for point in points):.3f}" if points else ""


def worst(points: list[Point], base: str, other: str = "tuned") -> str:
    return f"{max(point.ratio(base, other) for point in points):.2f}"


def pytorch_winners(study: Study) -> str:
    wins = Counter(point.fastest(FASTEST_PYTORCH) for point in study.having(FASTEST_PYTORCH, "tuned"))
    rows = [[f"`{one}`", len(study.having(one)), wins[one]] for one in PYTORCH]
    return table(["series", "has a time at", "is the fastest at"], rows)
