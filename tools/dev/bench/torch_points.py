"""A corpus's points as PyTorch tensors and functions, for the benchmarks that isokern is held against."""

import functools
import json
import math
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from number_functions import NUMBER_FUNCTIONS

ROOT = Path(__file__).resolve().parents[3]
ISOKERN = Path(os.environ.get("ISOKERN", ROOT / "build/bin/isokern"))
sys.path.insert(0, str(ROOT / "python"))

from isokern.bridge.folders import use_own_torch_cache  # noqa: E402

use_own_torch_cache()

from isokern.bridge.pytorch.generator import generate  # noqa: E402
from isokern.bridge.pytorch.tensors import TORCH_DTYPES  # noqa: E402


def row_offsets(like: torch.Tensor, total: int, skew: float = 0) -> torch.Tensor:
    ends = (like.new_empty(len(like) - 1, dtype=torch.float64).exponential_() ** (1 + skew)).cumsum(0)
    return torch.cat([ends.new_zeros(1), (total * (ends / ends[-1])).floor()])


def distinct(like: torch.Tensor, n: int) -> torch.Tensor:
    return torch.randperm(n, device=like.device)[: like.numel()].view(like.shape)


# Each draws from the distribution that isokern does, though not the same numbers.
FILLS: dict[str, Callable[..., torch.Tensor]] = {
    "normal": lambda like, mean=0, std=1: like.normal_(mean, std),
    "uniform": lambda like, lo=0, hi=1: (
        like.uniform_(lo, hi) if like.is_floating_point() else like.random_(lo, hi)
    ),
    "constant": lambda like, v: like.fill_(v),
    "bernoulli": lambda like, p=0.5: like.bernoulli_(p),
    "index": lambda like, n: like.random_(0, n),
    "distinct": distinct,
    "permutation": lambda like: distinct(like, like.numel()),
    "row_offsets": row_offsets,
}


def empty_tensor(view: dict[str, Any], device: str) -> torch.Tensor:
    return torch.empty_strided(
        view["shape"], view["strides"], dtype=TORCH_DTYPES[view["dtype"]], device=device
    )


@dataclass
class Point:
    folder: Path
    name: str
    pattern: dict[str, Any]
    values: dict[str, Any]  # a dtype is its name
    graph: dict[str, Any]

    def inputs(self, device: str) -> dict[str, torch.Tensor]:
        tensors = {view["name"]: empty_tensor(view, device) for view in self.graph["inputs"]}
        for name, tensor in tensors.items() if device != "meta" else []:
            fills = {fill: functools.partial(draw, tensor) for fill, draw in FILLS.items()}
            default = "normal()" if tensor.is_floating_point() else "index(2)"
            names = {"inf": math.inf, **NUMBER_FUNCTIONS, **self.values, **fills}
            tensor.copy_(eval(self.pattern["inputs"][name].get("fill", default), names))
        return tensors

    def reference(self, device: str, in_f64: bool = False) -> Callable[..., list[torch.Tensor]]:
        """Eager PyTorch, as a function of the inputs."""
        text = json.dumps(self.graph)
        widened = re.sub(r'"(f32|f16|bf16)"', '"f64"', text)
        return generate(json.loads(widened if in_f64 else text), torch.device(device))

    def outputs(self) -> dict[str, torch.Tensor]:
        """Their layouts only."""
        views = [view for view in self.graph["outputs"] if view["name"] in self.graph["returned"]]
        return {view["name"]: empty_tensor(view, "meta") for view in views}

    def size_bytes(self) -> int:
        return sum(tensor.nbytes for tensor in (self.inputs("meta") | self.outputs()).values())


def points_of(corpus: Path, globs: list[str], isokern: Path = ISOKERN) -> Iterator[Point]:
    printed = subprocess.check_output([isokern, "show", *globs, "--corpus", corpus, "--graph"], text=True)
    for graph in map(json.loads, printed.splitlines()):
        file, name = Path(graph["file"]), graph["point"]
        pattern = json.loads(file.read_text())
        if name in pattern["points"]:
            yield Point(file.parent, name, pattern, pattern["points"][name], graph)
