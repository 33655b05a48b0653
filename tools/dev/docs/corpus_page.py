"""Prints docs/corpus.md, from the corpus. `make docs` writes it, and a test holds it up to date."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

PATTERNS = Path(__file__).resolve().parents[3] / "corpus/patterns"
STANDARD_PORTS = ("naive", "tuned", "triton", "cutile")

FAMILIES = {
    "pointwise": "Each element of the result comes from the same element of the inputs.",
    "row_reduction": "Statistics of each row, most often applied to that row again.",
    "column_reduction": "Few results from many rows, so the rows are split to fill the device.",
    "multi_output": "Several results that share their inputs, some reduced and some not.",
    "layout": "The same values in other places.",
    "indexing": "The data decides which addresses are touched.",
    "scan": "Each element depends on those before it.",
    "stencil": "Each element comes from a window of its neighbours.",
    "matmul": "Bound by arithmetic; see [the ladder](matmul.md).",
    "decode": "One token of a language model: too little work to fill the device without splitting it.",
    "attention": "Whole sequences and paged caches; see [the ladder](attention.md).",
    "serving": "Weights of 8 and 4 bits, experts and sampling; see [serving](serving.md).",
}


def point_text(name: str, values: dict[str, Any]) -> str:
    return f"`{name}` " + " ".join(f"{key}={str(value).replace(' ', '')}" for key, value in values.items())


def row_of(folder: Path, pattern: dict[str, Any]) -> str:
    files = sorted(
        path for path in folder.iterdir() if path.suffix in (".cu", ".py", ".rs") and path.name[0] not in "._"
    )
    rungs = [f"`{path.stem}`" for path in files if path.stem not in STANDARD_PORTS]
    lacking = [f"no `{port}`" for port in STANDARD_PORTS if port not in {path.stem for path in files}]
    cells = [
        f"[{folder.name}](../corpus/patterns/{folder.name})",
        pattern["summary"],
        "<br>".join(point_text(*point) for point in pattern["points"].items()),
        ", ".join(rungs + lacking),
    ]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def page() -> str:
    rows = defaultdict(list)
    points = 0
    for file in sorted(PATTERNS.glob("*/pattern.json")):
        pattern = json.loads(file.read_text())
        rows[pattern["family"]].append(row_of(file.parent, pattern))
        points += len(pattern["points"])
    lines = [
        "# The corpus",
        "",
        f"{sum(map(len, rows.values()))} patterns at {points} points, whose sizes are those of real models.",
        "Each has the ports `naive`, `tuned`, `triton` and `cutile`, unless its last column says otherwise.",
        "[Results](results.md) has their times. `make docs` generates this page.",
    ]
    for family in sorted(rows, key=list(FAMILIES).index):
        lines += ["", f"## `{family}`", "", FAMILIES[family], ""]
        lines += ["| pattern | computes | points | other ports |", "| --- | --- | --- | --- |", *rows[family]]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
