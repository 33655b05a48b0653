"""Launches a Python port through its own launcher. Its plan is nearly Python, and is run as such."""

import ast
import re
from pathlib import Path
from typing import Any

import torch
from launchers import LAUNCHERS, Launch, Step, TensorMap
from number_functions import NUMBER_FUNCTIONS
from torch_points import ROOT  # It also puts the bridge on the path.

from isokern.bridge.port_module import port_module
from isokern.bridge.pytorch.tensors import TORCH_DTYPES


class DTypeName(str):
    """In a plan, `f32` is a dtype and `f32(x)` a scalar."""

    def __call__(self, value: float) -> float:
        return float(value) if self.startswith("f") else int(value)


class Plan:
    """Each public method is a word of a plan."""

    def __init__(self, language: str, device: torch.device) -> None:
        self.language, self.device = language, device
        self.shared: dict[str, Any] = {}
        self.steps: list[Step] = []

    def tune(self, default: int, *others: int) -> int:
        return default

    def require(self, condition: bool) -> None:
        if not condition:
            raise NotImplementedError("the port does not support this point")

    def constants(self, **values: Any) -> None:
        self.shared |= values

    def scratch(self, dtype: str, dims: list[int], when: bool = True) -> torch.Tensor:
        return torch.empty(dims if when else [0], dtype=TORCH_DTYPES[dtype], device=self.device)

    def view(self, buffer: torch.Tensor, dims: list[int]) -> torch.Tensor:
        return buffer.view(dims)

    def tma(self, buffer: torch.Tensor, box: list[int]) -> TensorMap:
        return TensorMap(buffer, box)

    def zero(self, buffer: torch.Tensor, when: bool = True) -> None:
        self.steps += [buffer.zero_] if when else []

    def launch(self, kernel: Any, args: list[Any], grid: Any = 1, when: bool = True, **more: Any) -> None:
        constants = self.shared | more.get("constants", {})
        blocks = tuple(grid) if isinstance(grid, list) else (grid,)
        launch = Launch(kernel, blocks, args, constants, more.get("options", {}))
        self.steps += [LAUNCHERS[self.language](launch)] if when else []


def parsed_plan(source: str) -> ast.Module:
    text = "\n".join(re.findall(r"^# ?@(?! ?(?:mirrors|arch)\() ?(.*)", source, re.MULTILINE))
    plan = ast.parse(text)
    for call in ast.walk(plan):
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "constants":
            call.keywords += [ast.keyword(ast.unparse(name), name) for name in call.args]
            call.args = []
    return ast.fix_missing_locations(plan)


def launches_of(file: Path, values: dict[str, Any], tensors: dict[str, torch.Tensor], sms: int) -> list[Step]:
    """Calling each in turn runs the port, which is named after its language."""
    source = file.read_text()
    plan = Plan(file.stem, next(iter(tensors.values())).device)
    words = {word: getattr(plan, word) for word in vars(Plan) if not word.startswith("_")}
    sizes: dict[str, Any] = {
        "size": torch.Tensor.size,
        "stride": torch.Tensor.stride,
        "numel": torch.numel,
        "SMS": sms,
        "ARCH": 90,
        "MAX_SHARED": 227 * 1024,
    }
    sizes["itemsize"] = lambda name: TORCH_DTYPES[name].itemsize
    scalars = {name: DTypeName(name) for name in TORCH_DTYPES}
    # Triton gets these as bytes.
    packed = TORCH_DTYPES["f4e2m1"], TORCH_DTYPES["f8e8m0"]
    tensors = {name: t.view(torch.uint8) if t.dtype in packed else t for name, t in tensors.items()}
    folders = [str(file.parent), str(ROOT / "corpus/include")]
    with port_module({"file": str(file), "source": source, "folders": folders}) as module:
        names = NUMBER_FUNCTIONS | vars(module) | words | sizes | scalars | values | tensors
        exec(compile(parsed_plan(source), "its plan", "exec"), names)
    return plan.steps
