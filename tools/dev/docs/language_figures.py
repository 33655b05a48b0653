"""The manual's table of languages, from docs/languages.csv.xz. To replace that file:

isokern export RUN | python3 tools/dev/docs/language_figures.py
"""

import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from study import Study
from sweep_files import DOCS, Row, read_packed, read_rows, write_packed
from tables import geomean, table

FILE = DOCS / "languages.csv.xz"
PATTERNS = DOCS.parent / "corpus/patterns"
SERIES = (
    "triton",
    "tuned",
    "cutile",
    "gluon",
    "tilelang",
    "cute",
    "helion",
    "rust",
    "rust_scalar",
    "cutlass",
)

# Each series is also tuned at the first.
POINTS = {
    "bias_gelu": ("bert_base", "gpt2_xl", "gpt_j"),
    "neighbor_aggregation": ("degree_16", "pubmed", "ogbn_arxiv"),
    "softmax": ("vit_base", "context_4k", "context_32k"),
    "layer_norm_backward": ("vit_base", "gpt2", "opt_13b"),
    "transpose": ("bert_mlp", "llama_8b_mlp", "gpt2_vocabulary"),
    "gemm_bf16": ("llama_8b_qkv_prompt", "n1024", "n4096"),
    "attention": ("llama_8b_1k", "llama_1b_4k", "full_1k"),
}


def read_languages() -> list[Row]:
    return read_packed(FILE)


def ports_of(pattern: str) -> dict[str, Path]:
    files = {file.stem: file for file in (PATTERNS / pattern).iterdir()}
    return {port: files[port] for port in SERIES if port in files}


def lines_of(file: Path) -> int:
    """Its plan counts, but not its comments, its empty lines or the helpers that it shares with others."""
    lines = [line.strip() for line in file.read_text().splitlines()]
    comment = "# " if file.suffix == ".py" else "//"
    return sum(
        1 for line in lines if line.startswith("//@") or (line.strip("#") and not line.startswith(comment))
    )


def verdicts(study: Study, pattern: str, port: str) -> str:
    if port == "triton":
        return ""
    pairs = study.ask("audit", "triton", port, "--pattern", pattern)["pairs"]
    grades = Counter(pair["verdict"] for pair in pairs)
    rules = sorted({f"`{finding['rule']}`" for pair in pairs for finding in pair["findings"]})
    said = ", ".join(
        f"{count} {grade}" if len(grades) > 1 else grade for grade, count in sorted(grades.items())
    )
    return f"{said}: {', '.join(rules)}" if rules else said


def languages(study: Study) -> str:
    with (DOCS / "compile-times.csv").open(encoding="utf-8", newline="") as times:
        seconds = {(row["pattern"], row["port"]): row["seconds"] for row in read_rows(times)}
    rows = []
    for pattern, names in POINTS.items():
        points = [point for point in study.points if point.pattern == pattern]
        (first,) = (point for point in points if point.name == names[0])
        for port, file in ports_of(pattern).items():
            best = f"{first.ratio('triton@best', f'{port}@best'):.2f}" if f"{port}@best" in first.us else ""
            rows.append(
                [
                    f"`{pattern}`" if port == SERIES[0] else "",
                    f"`{port}`",
                    verdicts(study, pattern, port),
                    f"{float(geomean(points, 'triton', port)):.2f}",
                    f"{first.ratio('triton', port):.2f}",
                    best,
                    seconds[pattern, port],
                    lines_of(file),
                ]
            )
    header = [
        "pattern",
        "series",
        "audit",
        "three points",
        "first point",
        "there, tuned",
        "compile, s",
        "lines",
    ]
    return table(header, rows, 3)


BLOCKS: dict[str, Callable[[Study], str]] = {"languages": languages}

if __name__ == "__main__":
    write_packed(FILE, read_rows(sys.stdin), [])
