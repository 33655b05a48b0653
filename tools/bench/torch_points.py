"""A corpus's points as PyTorch tensors, made without isokern, for the benchmarks that it is held against."""

import functools
import json
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "python"))

from isokern_bridge.pytorch.generator import generate  # noqa: E402
from isokern_bridge.pytorch.operators import NUMBER_FUNCTIONS  # noqa: E402
from isokern_bridge.pytorch.tensors import TORCH_DTYPES  # noqa: E402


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


@dataclass
class Point:
    folder: Path
    name: str
    pattern: dict[str, Any]
    values: dict[str, Any]  # a dtype is its name

    def evaluate(self, formula: Any, **more: Any) -> Any:
        if isinstance(formula, list):
            return [self.evaluate(item) for item in formula]
        names = {"inf": math.inf, **{name: name for name in TORCH_DTYPES}, **NUMBER_FUNCTIONS, **self.values}
        return eval(str(formula), names | more)

    def inputs(self, device: str) -> dict[str, torch.Tensor]:
        tensors = {}
        for name, spec in self.pattern["inputs"].items():
            shape, dtype = self.evaluate(spec["shape"]), TORCH_DTYPES[self.evaluate(spec["dtype"])]
            tensor = torch.empty(shape, dtype=dtype, device=device)
            if "strides" in spec:
                tensor = tensor.new_empty_strided(shape, self.evaluate(spec["strides"]))
            if device != "meta":
                fills = {fill: functools.partial(draw, tensor) for fill, draw in FILLS.items()}
                default = "normal()" if dtype.is_floating_point else "index(2)"
                tensor.copy_(self.evaluate(spec.get("fill", default), **fills))
            tensors[name] = tensor
        return tensors

    def reference(self, device: str, in_f64: bool = False) -> Callable[..., list[torch.Tensor]]:
        """Eager PyTorch, as a function of the inputs."""
        widened = dict.fromkeys(("f32", "f16", "bf16"), "f64") if in_f64 else {}
        values = {
            name: {"dtype": widened.get(value, value)} if isinstance(value, str) else value
            for name, value in (widened | self.values).items()
        }
        inputs = [{"name": name} for name in self.pattern["inputs"]]
        lines, outputs = self.pattern["reference"], self.pattern["outputs"]
        contestant = {"reference": lines, "returned": outputs, "inputs": inputs, "values": values}
        return generate(contestant, torch.device(device))

    def outputs(self) -> dict[str, torch.Tensor]:
        """Their layouts only."""
        returned = self.reference("meta")(*self.inputs("meta").values())
        return dict(zip(self.pattern["outputs"], returned, strict=True))

    def size_bytes(self) -> int:
        return sum(tensor.nbytes for tensor in (self.inputs("meta") | self.outputs()).values())


def points_of(corpus: Path, globs: list[str]) -> Iterator[Point]:
    for file in sorted({file for glob in globs for file in corpus.glob(f"{glob}/pattern.json")}):
        pattern = json.loads(file.read_text())
        for name, values in pattern["points"].items():
            yield Point(file.parent, name, pattern, values)
