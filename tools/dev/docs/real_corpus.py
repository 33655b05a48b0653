"""Keeps what the manual needs of a sweep of the generated mirrors, as docs/real-corpus.csv.xz.

    isokern export | python3 tools/dev/docs/real_corpus.py ISOKERN CORPUS

Each row also gets the traits of its point by which the manual groups them, since the patterns are not kept.
"""

import json
import math
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from sweep_files import DOCS, Row, read_packed, read_rows, write_packed

FILE = DOCS / "real-corpus.csv.xz"
REDUCTIONS = {
    "sum",
    "mean",
    "var",
    "var_mean",
    "amax",
    "amin",
    "max",
    "min",
    "argmax",
    "argmin",
    "any",
    "prod",
}
FEW_OPERATORS = 4
MANY_ELEMENTS = 10_000_000
MANY_TERMS = 4
FOLDER_OF_A_PATTERN = re.compile(r"\S*/(?=pattern\.json)")


def is_channels_last_and_odd(tensor: dict[str, Any]) -> bool:
    shape, strides = tensor["shape"], tensor["strides"]
    return len(shape) == 4 and shape[2] * shape[3] > 1 and strides[1] == 1 and shape[1].bit_count() > 1


def traits_of(graph: dict[str, Any]) -> list[str]:
    """Of a point as `isokern show --graph` prints it."""
    operators = [call["operator"] for call in graph["calls"]]
    reductions = sum(operator in REDUCTIONS for operator in operators)
    sizes = [math.prod(tensor["shape"]) for tensor in graph["inputs"]]
    largest = max(sizes, default=0)
    found = {
        "random": "rand" in operators,
        "several_reductions": reductions > 1,
        "channels_last": reductions > 0 and any(map(is_channels_last_and_odd, graph["inputs"])),
        "tiny_work": reductions == 0 and len(operators) <= FEW_OPERATORS and largest >= MANY_ELEMENTS,
        "residual_chain": reductions > 0
        and min(sizes.count(largest), operators.count("add") + 1) >= MANY_TERMS,
    }
    return [trait for trait, holds in found.items() if holds]


def cut(rows: list[Row], isokern: Path, corpus: Path) -> None:
    traits = {}
    for pattern, point in {
        (row["pattern"], row["point"]) for row in rows if (corpus / row["pattern"]).exists()
    }:
        command = [str(isokern), "show", pattern, "--point", point, "--graph", "--corpus", str(corpus)]
        traits[pattern, point] = traits_of(json.loads(subprocess.check_output(command)))
    kept = [
        row
        | {"traits": " ".join(traits.get((row["pattern"], row["point"]), []))}
        | {"reason": FOLDER_OF_A_PATTERN.sub("", row["reason"])}
        for row in rows
    ]
    write_packed(FILE, kept, ["traits"])


def read_real_corpus() -> list[Row]:
    return read_packed(FILE)


if __name__ == "__main__":
    cut(read_rows(sys.stdin), Path(sys.argv[1]), Path(sys.argv[2]))
