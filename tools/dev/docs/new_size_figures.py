"""The manual's tables of new sizes, from docs/new-sizes.csv.xz. To replace that file:

isokern export --db DIR/isokern.db | python3 tools/dev/docs/new_size_figures.py DIR
"""

import json
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from study import FASTEST_PYTORCH, PYTORCH, Study, is_large
from sweep_files import DOCS, Row, read_packed, read_rows, write_packed
from tables import table

FILE = DOCS / "new-sizes.csv.xz"
BEHIND = 1.10


def read_new_sizes() -> list[Row]:
    return read_packed(FILE)


def over_pytorch(study: Study) -> Any:
    return study.ask("compare", FASTEST_PYTORCH, "tuned")


def over_our_others(study: Study) -> Any:
    others = {row["port"] for row in study.rows} - {*PYTORCH, "tuned", "floor"}
    return study.ask("compare", ",".join(sorted(others)), "tuned")


def new_sizes(study: Study) -> str:
    def row(words: str, ratios: list[float]) -> list[object]:
        figures = (geometric_mean(ratios), median(ratios), max(ratios))
        return [words, len(ratios), *(f"{one:.3f}" for one in figures), sum(one > BEHIND for one in ratios)]

    def ratios_of(comparison: Any) -> list[float]:
        return [pair["ratio"] for pair in comparison["rows"]]

    large = study.having("floor", "tuned", where=lambda point: is_large(point) and point.family != "matmul")
    rows = [
        row("The fastest of PyTorch's series", ratios_of(over_pytorch(study))),
        *(
            row(f"`{base}` alone", [point.ratio(base, "tuned") for point in study.having(base, "tuned")])
            for base in ("compile", "compile_tuned")
        ),
        row("The fastest of our other ports", ratios_of(over_our_others(study))),
        row("`floor`, from 16 MB, outside the products", [point.ratio("floor", "tuned") for point in large]),
    ]
    return table(["`tuned` over", "points", "geomean", "median", "worst", f"above {BEHIND:.2f}"], rows)


def pytorch_winners(study: Study) -> str:
    wins = Counter(pair["base_port"] for pair in over_pytorch(study)["rows"])
    timed = Counter(series for point in study.points for series in point.us)
    return table(
        ["series", "has a time at", "is the fastest at"],
        ([f"`{one}`", timed[one], wins[one]] for one in PYTORCH),
    )


def new_size_cliffs(study: Study) -> str:
    sizes = {row["pattern"]: row["sizes"] for row in study.rows}
    pairs = [*over_pytorch(study)["rows"], *over_our_others(study)["rows"]]
    rows = [
        [f"`{pair['pattern']}`", sizes[pair["pattern"]], f"`{pair['base_port']}`", f"{pair['ratio']:.2f}"]
        for pair in sorted(pairs, key=lambda pair: -pair["ratio"])
        if pair["ratio"] > BEHIND
    ]
    return table(["pattern", "size", "fastest rival", "`tuned` over it"], rows, 3)


def new_size_headline(study: Study) -> str:
    found = over_pytorch(study)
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
