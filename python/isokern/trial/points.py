"""From a reference and its example arguments to patterns, one for each point."""

import ctypes
import dataclasses
import inspect
import json
import re
from pathlib import Path
from typing import Any

import torch

from ..bridge.pytorch.modules import weights_of
from ..bridge.pytorch.regions.catalogue import Entry
from ..bridge.pytorch.regions.printing import dtype_name
from ..bridge.pytorch.regions.samples import Samples, has_values
from ..bridge.pytorch.regions.tracing import Built, tensors_in
from ..bridge.pytorch.regions.whole import Whole, usable_name
from ..bridge.pytorch.tensors import span_bytes
from ..bridge.values import Json
from ..installation import Error
from ..service import Service

MOST_SHAPES_IN_A_NAME = 3


@dataclasses.dataclass
class Narrowing:
    """What the user has promised of the inputs, or allows a candidate."""

    finite: bool | list[str]
    stress: bool
    keep: list[str]
    tf32: bool


def calls_of(reference: Any, inputs: Any) -> list[Built]:
    """A list is several points if each of its items is one, and otherwise the arguments of one."""
    is_several = isinstance(inputs, list) and all(isinstance(one, tuple | list | dict) for one in inputs)
    calls = []
    for one in inputs if is_several else [inputs]:
        if isinstance(one, dict):
            calls.append(Built(reference, (), one))
        else:
            calls.append(Built(reference, tuple(one) if isinstance(one, tuple | list) else (one,), {}))
    if not calls or not all(arguments_of(call) for call in calls):
        raise Error("the inputs hold no tensor; give a tuple of example tensors, or a list of such tuples")
    return calls


def arguments_of(call: Built) -> list[torch.Tensor]:
    return tensors_in((call.args, call.kwargs))


def device_of(calls: list[Built], asked: Any) -> str:
    """As --device has it. Examples without values lie nowhere, so they go to a GPU if there is one."""
    if asked is not None:
        return {"cpu": "host", "cuda": "0"}.get(str(asked), str(asked).removeprefix("cuda:"))
    places = {tensor.device for call in calls for tensor in arguments_of(call)}
    gpus = sorted(str(place.index) for place in places if place.type == "cuda")
    if len(gpus) > 1:
        raise Error(f"the examples lie on the GPUs {' and '.join(gpus)}; put them on one")
    return gpus[0] if gpus else "host" if torch.device("cpu") in places else "auto"


def file_of(reference: Any) -> str:
    function = inspect.unwrap(reference.forward if isinstance(reference, torch.nn.Module) else reference)
    return str(function.__code__.co_filename) if hasattr(function, "__code__") else "the reference"


def write_buffer(tensor: torch.Tensor, file: Path) -> None:
    """Its storage, as far as the tensor reaches."""
    size = tensor.storage_offset() * tensor.element_size() + span_bytes(tensor) if tensor.numel() else 0
    raw = torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(tensor.untyped_storage())[:size].cpu()
    file.write_bytes((ctypes.c_char * size).from_address(raw.data_ptr()) if size else b"")


def has_nan(tensor: torch.Tensor) -> bool:
    can_have = tensor.is_floating_point() and tensor.dtype != torch.float4_e2m1fn_x2
    return can_have and bool(tensor.isnan().any())


class Point:
    def __init__(self, name: str, call: Built, operators: set[str]) -> None:
        self.name, self.call = name, call
        self.whole = Whole(call, operators, file_of(call.model), takes_fixed=True)
        self.tensors = self.whole.tensors
        arguments = set(map(id, arguments_of(call)))
        self.weights = [name for name, tensor in self.tensors.items() if id(tensor) not in arguments]
        self.parameters = [
            name for name in self.weights if isinstance(self.tensors[name], torch.nn.Parameter)
        ]
        self.keys = {key: self.whole.names[id(tensor)] for key, tensor in weights_of(call.model).items()}
        self.held: list[str] = []
        self.pattern: Json = {}

    def inputs_named(self, wanted: list[str]) -> list[str]:
        """As the source has them, such as `X` or `norm.weight`."""
        names = [name if name in self.tensors else usable_name(name, set()) for name in wanted]
        for given, name in zip(wanted, names, strict=True):
            if name not in self.tensors:
                raise Error(f"there is no input '{given}'; there are {', '.join(self.tensors)}")
        return names

    def choose_held(self, keep: list[str], holds_parameters: bool) -> list[str]:
        """A candidate may compute a buffer itself, as a causal mask, and so no buffer is redrawn."""
        weights = [name for name in self.weights if holds_parameters or name not in self.parameters]
        held = list(dict.fromkeys(self.inputs_named(keep) + weights))
        for name in held:
            if not has_values(self.tensors[name]):
                raise Error(f"{name} must keep its values, but it has none; make it on the CPU or a GPU")
        return held

    def narrowed(self, pattern: Json, narrowing: Narrowing) -> Json:
        floats = [name for name, tensor in self.tensors.items() if tensor.is_floating_point()]
        finite = narrowing.finite
        for name in self.inputs_named(finite) if isinstance(finite, list) else floats if finite else []:
            pattern["inputs"][name]["finite"] = True
        for name in self.held if narrowing.stress else self.tensors:
            pattern["inputs"][name]["stress"] = False
        return pattern | ({"tf32": True} if narrowing.tf32 else {})

    def write(self, folder: Path, judge: Service, narrowing: Narrowing, holds_parameters: bool) -> Json:
        """Writes the pattern and the examples' values, and gives the point as the service takes it."""
        self.held = self.choose_held(narrowing.keep, holds_parameters)
        region = self.whole.printed(folder.name, Samples(), self.name)
        Entry(region.kind, region.source, [{"shape_hash": self.name, "inputs": region.arguments}]).write(
            folder
        )
        try:
            text = judge.ask({"ask": "convert", "folder": str(folder)})["pattern"]
        except Error as error:
            cause = re.sub(rf"{re.escape(str(folder))}\S*: ", "", str(error))
            raise Error(f"{file_of(self.call.model)}: the reference cannot be converted: {cause}") from None
        self.pattern = self.narrowed(json.loads(text), narrowing)
        (folder / "pattern.json").write_text(json.dumps(self.pattern, indent=1))

        known = {name: tensor.detach() for name, tensor in self.tensors.items() if has_values(tensor)}
        for name, tensor in known.items():
            write_buffer(tensor, folder / f"_{name}")
        return {
            "pattern": str(folder),
            "files": {name: str(folder / f"_{name}") for name in known},
            "held": self.held,
            "have_nan": any(map(has_nan, known.values())),
        }


def name_for(call: Built, taken: list[str]) -> str:
    """Such as bf16_4096x1024_1024."""
    tensors = arguments_of(call)
    shapes = list(dict.fromkeys("x".join(map(str, tensor.shape)) for tensor in tensors if tensor.dim()))
    stem = "_".join([dtype_name(tensors[0]), *shapes[:MOST_SHAPES_IN_A_NAME]])
    return next(name for n in range(1, len(taken) + 2) if (name := stem + f"_v{n}" * (n > 1)) not in taken)


def trace_points(calls: list[Built], operators: set[str]) -> list[Point]:
    points: list[Point] = []
    for call in calls:
        points.append(Point(name_for(call, [point.name for point in points]), call, operators))
    return points
