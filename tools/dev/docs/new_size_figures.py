"""The manual's tables of new sizes, from docs/new-sizes.csv.xz. To replace that file:

isokern export --db DIR/isokern.db | python3 tools/dev/docs/new_size_figures.py DIR
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median

from study import FASTEST_PYTORCH, PYTORCH, Point, Study, is_large
from sweep_files import DOCS, Row, read_packed, read_rows, write_packed
from tables import pytorch_winners, table

FILE = DOCS / "new-sizes.csv.xz"
BEHIND = 1.10


def read_new_sizes() -> list[Row]:
    return read_packed(FILE)


def our_others(study: Study) -> str:
    """The side that is the fastest of our ports but `tuned`."""
    return ",".join(sorted({row["port"] for row in study.rows} - {*PYTORCH, "tuned", "floor"}))


def new_sizes(study: Study) -> str:
    def row(words: str, base: str, where: Callable[[Point], bool] = lambda _: True) -> list[object]:
        ratios = [point.ratio(base, "tuned") for point in study.having(base, "tuned", where=where)]
        figures = (geometric_mean(ratios), median(ratios), max(ratios))
        return [words, len(ratios), *(f"{one:.3f}" for one in figures), sum(one > BEHIND for one in ratios)]

    def streams_much(point: Point) -> bool:
        return is_large(point) and point.family != "matmul"

    rows = [
        row("The fastest of PyTorch's series", FASTEST_PYTORCH),
        row("`compile` alone", "compile"),
        row("`compile_tuned` alone", "compile_tuned"),
        row("The fastest of our other ports", our_others(study)),
        row("`floor`, from 16 MB, outside the products", "floor", streams_much),
    ]
    return table(["`tuned` over", "points", "geomean", "median", "worst", f"above {BEHIND:.2f}"], rows)


def new_size_cliffs(study: Study) -> str:
    sizes = {row["pattern"]: row["sizes"] for row in study.rows}
    rivals = [
        (point.ratio(side, "tuned"), point.pattern, point.fastest(side))
        for side in (FASTEST_PYTORCH, our_others(study))
        for point in study.having(side, "tuned")
    ]
    rows = [
        [f"`{pattern}`", sizes[pattern], f"`{rival}`", f"{ratio:.2f}"]
        for ratio, pattern, rival in sorted(rivals, reverse=True)
        if ratio > BEHIND
    ]
    return table(["pattern", "size", "fastest rival", "`tuned` over it"], rows, 3)


def new_size_headline(study: Study) -> str:
    found = study.ask("compare", FASTEST_PYTORCH, "tuned")
    low, high = found["geomean_ci"]
    return (
        "- At sizes that they were not tuned on, the `tuned` CUDA ports take "
        f"{found['geomean']:.2f}x the time of PyTorch's fastest by geomean "
        f"(95% interval {low:.2f} to {high:.2f}; median {found['median']:.2f}). "
        "That is the best at each point of eager, torch.compile with and without its tuning, and a library "
        "call, so it compares ports, not compilers.\n"
    )


BLOCKS: dict[str, Callable[[Study], str]] = {
    "new_sizes": new_sizes,
    "new_size_winners": pytorch_winners,
    "new_size_cliffs": new_size_cliffs,
    "new_size_headline": new_size_headline,
}


def with_sizes(row: Row, folder: Path) -> Row:
    point = json.loads((folder / "patterns" / row["pattern"] / "pattern.json").read_text())["points"]["drawn"]
    return row | {"sizes": " ".join(f"{name}={value}" for name, value in point.items())}


if __name__ == "__main__":
    write_packed(FILE, [with_sizes(row, Path(sys.argv[1])) for row in read_rows(sys.stdin)], ["sizes"])
