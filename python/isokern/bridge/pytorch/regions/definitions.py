"""A problem of flashinfer-bench or SOL-ExecBench: a definition in JSON, and its workloads a line each."""

import json
import re
from pathlib import Path
from typing import Any

import torch

from ...failures import Failure, located, summary
from ...values import Json
from .printing import Printed
from .samples import Samples
from .tracing import Built, SharedFakeMode
from .whole import Whole

ASSUMED_SIZE = 64  # Of each free axis, where a definition has no workloads.
PAIRS = {"float4_e2m1": "float4_e2m1fn_x2"}


def workloads_file(definition: Path) -> Path:
    """SOL-ExecBench keeps it beside the definition, and flashinfer-bench in a tree of the same shape."""
    if definition.name == "definition.json":
        return definition.with_name("workload.jsonl")
    tree = next(folder for folder in definition.parents if folder.name == "definitions")
    return tree.with_name("workloads") / definition.relative_to(tree).with_suffix(".jsonl")


def size_of(axis: str, value: Any) -> int:
    """A table that was saved as JSON may have 64.0 or "64"."""
    if digits := re.fullmatch(r"(\d+)(\.0*)?", str(value)):
        return int(digits[1])
    raise ValueError(f"the size of {axis} is {json.dumps(value)}, not a whole number")


def workload_of(record: Json) -> Json:
    workload: Json = record.get("workload", record)
    return workload | {"axes": {axis: size_of(axis, value) for axis, value in workload["axes"].items()}}


def read_workloads(file: Path) -> list[Json]:
    workloads = []
    for number, line in enumerate(file.read_text("utf-8-sig").splitlines() if file.exists() else [], 1):
        try:
            if line.strip():
                workloads.append(workload_of(json.loads(line)))
        except (ValueError, KeyError, AttributeError, TypeError) as error:
            raise Failure("crashed", f"{file}:{number}: this is no workload: {summary(error)}") from error
    return workloads


class Definition:
    def __init__(self, file: str) -> None:
        self.file, self.source = file, f"{file} (reference)"
        try:
            found = json.loads(Path(file).read_bytes())
            self.axes, self.inputs, self.outputs = (dict(found[key]) for key in ("axes", "inputs", "outputs"))
            reference, self.custom = found["reference"], found.get("custom_inputs_entrypoint")
        except (ValueError, KeyError, TypeError) as error:
            raise Failure("crashed", f"{file}: this is no definition: {summary(error)}") from error
        self.names: Json = {"__name__": "reference"}
        try:
            exec(compile(reference, self.source, "exec"), self.names)
            self.run = self.names["run"]
        except (Exception, SystemExit) as error:
            raise Failure("crashed", located(error, self.source)) from error

    def free_axes(self) -> list[str]:
        return [name for name, axis in self.axes.items() if axis["type"] == "var"]

    def sizes(self, workload: Json) -> dict[str, int]:
        sizes = {name: axis["value"] for name, axis in self.axes.items() if axis["type"] == "const"}
        sizes |= workload["axes"]
        for name, axis in self.axes.items():
            if axis["type"] == "expr":
                sizes[name] = int(eval(axis["expression"], {"__builtins__": {}}, sizes))
        return sizes

    def arguments(self, workload: Json) -> list[Any]:
        sizes, given = self.sizes(workload), workload.get("inputs", {})
        values = {name: one["value"] for name, one in given.items() if one["type"] == "scalar"}
        if custom := [name for name, one in given.items() if one["type"] == "custom"]:
            made = self.names[self.custom](sizes | values, torch.device("cpu"))
            values |= {name: made[name] for name in custom}
        for name, wanted in self.inputs.items():
            if name in values:
                continue
            if wanted["shape"] is None:
                raise Failure("crashed", f"{self.file}: a workload gives no value for {name}")
            shape = [sizes[axis] if axis in sizes else int(axis) for axis in wanted["shape"]]
            values[name] = torch.empty(
                shape, dtype=getattr(torch, PAIRS.get(wanted["dtype"], wanted["dtype"]))
            )
        return [values[name] for name in self.inputs]

    def point_name(self, workload: Json) -> str:
        if lacking := [name for name in self.free_axes() if name not in workload["axes"]]:
            raise Failure("crashed", f"{self.file}: a workload gives no size for {', '.join(lacking)}")
        return "_".join(f"{axis}_{workload['axes'][axis]}" for axis in self.free_axes()) or "given"

    def trace(self, workload: Json, pattern: str, point: str, operators: set[str]) -> Printed:
        samples = Samples()
        try:
            with SharedFakeMode(allow_non_fake_inputs=True), samples:
                arguments = self.arguments(workload)
        except Failure:
            raise
        except Exception as error:
            raise Failure("crashed", f"its inputs cannot be made: {located(error, self.source)}") from error
        whole = Whole(Built(self.run, tuple(arguments), {}), operators, self.source)
        return whole.printed(pattern, samples, point, list(self.outputs))


def print_definition(file: str, pattern: str, operators: set[str]) -> list[Printed]:
    """A point for each distinct workload. Those that trace to other steps make other patterns."""
    definition = Definition(file)
    workloads = read_workloads(workloads_file(Path(file)))
    if not workloads:
        assumed: Json = {"axes": dict.fromkeys(definition.free_axes(), ASSUMED_SIZE)}
        # What cannot be traced with any scalars is told that first.
        scalars = [name for name, wanted in definition.inputs.items() if wanted["shape"] is None]
        assumed["inputs"] = {name: {"type": "scalar", "value": 1} for name in scalars}
        region = definition.trace(assumed, pattern, "assumed", operators)
        if scalars:
            raise Failure("crashed", f"{file}: it has no workloads to give a value for {', '.join(scalars)}")
        return [region]
    regions: list[Printed] = []
    patterns: dict[str, str] = {}
    for workload in workloads:
        region = definition.trace(workload, pattern, definition.point_name(workload), operators)
        steps = re.sub(r': "[^"]*"', "", region.source)
        name = patterns.setdefault(steps, f"{pattern}_{region.point}" if patterns else pattern)
        namesakes = [
            other for other in regions if re.fullmatch(rf"{re.escape(region.point)}(_v\d+)?", other.point)
        ]
        if not any(other.name == name and other.arguments == region.arguments for other in namesakes):
            point = f"{region.point}_v{len(namesakes) + 1}" if namesakes else region.point
            regions.append(region._replace(name=name, point=point))
    return regions
