"""Prints a region as torch.fx would, but with its own names and with its sizes and factors as arguments.

Equal regions of different layers then differ only in those arguments.
"""

import collections
import hashlib
import math
from collections.abc import Collection
from typing import Any, NamedTuple

import torch
from torch import fx

from ...values import Json
from ..tensors import DTYPE_NAMES
from .cutting import is_item, name_of

REDUCTIONS = {
    "sum",
    "mean",
    "prod",
    "amax",
    "amin",
    "max",
    "min",
    "argmax",
    "argmin",
    "any",
    "var",
    "var_mean",
}
SIZES = {"size", "shape", "length", "split_size", "split_sizes"}  # Of ATen's arguments.
MORE_SIZES = {"slice": ("start", "end"), "slice_scatter": ("start", "end"), "as_strided": ("stride",)}
PLACEMENT = {"device", "layout", "pin_memory", "requires_grad"}


class Printed(NamedTuple):
    name: str
    kind: str
    source: str
    arguments: list[Any]  # as shapes.json lists them
    call: Json | None = None  # of a whole function
    point: str = ""  # by default a hash of the arguments


def dtype_name(tensor: torch.Tensor) -> str:
    own_names = {torch.bool: "b8", torch.float4_e2m1fn_x2: "u8"}  # PyTorch only ever moves those pairs.
    return (DTYPE_NAMES | own_names).get(tensor.dtype, str(tensor.dtype))


def annotation(value: Any) -> str:
    return f': "{dtype_name(value)}{list(value.shape)}"' if isinstance(value, torch.Tensor) else ""


def window_offsets(unpool: fx.Node) -> list[Any]:
    """A generator of the offsets that a max pool saved. None of them may point into the padding."""
    offsets, kernel, image, stride, padding, dilation = unpool.args
    counts = offsets.meta["val"].shape[-2:]
    reach = [(counts[d] - 1) * stride[d] + (kernel[d] - 1) * dilation[d] for d in (0, 1)]
    if not any(padding) and reach[0] < image[0] and reach[1] < image[1]:
        return ["index", 0, math.prod(kernel)]
    return ["const", math.ceil(padding[0] / dilation[0]) * kernel[1] + math.ceil(padding[1] / dilation[1])]


def tensor_entry(node: fx.Node) -> list[Any]:
    tensor, options = node.meta["val"], dict[str, Any]()
    if list(tensor.stride()) != [math.prod(tensor.shape[d + 1 :]) for d in range(tensor.dim())]:
        options["st"] = list(tensor.stride())
    if tensor.storage_offset():
        options["off"] = tensor.storage_offset()
    if tensor.dtype in (torch.int64, torch.int32):
        options["gen"] = ["rows"]
    for user in node.users:
        if name_of(user) == "_low_memory_max_pool_offsets_to_indices":
            options["gen"] = window_offsets(user)
    return [list(tensor.shape), dtype_name(tensor), options]


class Printer:
    def __init__(self, reserved: Collection[str] = ()) -> None:
        self.reserved = reserved
        self.names: dict[fx.Node, str] = {}
        self.taken = collections.Counter[str]()
        self.parameters: dict[str, Any] = {}
        self.annotations: dict[str, str] = {}
        self.lines: list[tuple[str, str]] = []

    def new_name(self, stem: str) -> str:
        self.taken[stem] += 1
        name = f"{stem}_{self.taken[stem] - 1}"
        return self.new_name(stem) if name in self.reserved else name

    def add_input(self, node: fx.Node, name: str, generator: list[Any] | None = None) -> None:
        self.names[node] = name
        self.parameters[name] = tensor_entry(node)
        self.annotations[name] = annotation(node.meta["val"])
        if generator:
            self.parameters[name][2]["gen"] = generator

    def parameter(self, stem: str, entry: list[Any]) -> str:
        name = self.new_name(stem)
        self.parameters[name] = entry
        return name

    def argument(self, value: Any, is_size: bool = False, is_factor: bool = False) -> str:
        if isinstance(value, fx.Node):
            if value not in self.names:
                self.add_input(value, self.new_name("in"))
            return self.names[value]
        if isinstance(value, list | tuple):
            if is_size and value:
                return self.parameter("shape", ["S", list(value)])
            return f"[{', '.join(self.argument(item) for item in value)}]"
        if type(value) in (int, float) and abs(value) < 2**53 and (is_size or is_factor):
            return self.parameter("number", ["sc", value])
        return repr(value)

    def call(self, node: fx.Node) -> str:
        if is_item(node):
            return f"{self.argument(node.args[0])}[{node.args[1]}]"
        if name_of(node) in ("rand", "rand_like"):
            return self.random(node.meta["val"])
        target: Any = node.target
        formals = target._schema.arguments
        given = dict(zip((formal.name for formal in formals), node.args, strict=False)) | node.kwargs
        arguments = []
        for position, formal in enumerate(formals):
            if formal.name not in given or formal.name in PLACEMENT:
                continue
            value = given[formal.name]
            is_size = formal.name in SIZES or formal.name in MORE_SIZES.get(name_of(node), ())
            # An exponent decides which fills and which code are right, so it is part of the region.
            is_factor = name_of(node) == "div" or (isinstance(value, float) and name_of(node) != "pow")
            keyword = "" if position < len(node.args) else f"{formal.name}="
            arguments.append(keyword + self.argument(value, is_size, is_factor))
        dotted = str(target).replace("isokern.", "aten.")
        return f"torch.ops.{dotted}({', '.join(arguments)})"

    def random(self, like: torch.Tensor) -> str:
        """As Inductor rewrites it: each draw takes its own seed from an input."""
        seeds = self.parameters.setdefault("seeds", [[0], "i64"])
        seed = self.new_name("seed")
        self.lines.append((seed, f"torch.ops.prims.inductor_lookup_seed.default(seeds, {seeds[0][0]})"))
        seeds[0][0] += 1
        shape = self.argument(list(like.shape), is_size=True)
        draw = f"torch.ops.prims.inductor_random.default({shape}, {seed}, 'rand')"
        if like.dtype == torch.float32:
            return draw
        self.lines.append((self.new_name("random"), draw))
        return f"torch.ops.prims.convert_element_type.default({self.lines[-1][0]}, {like.dtype})"

    def add(self, node: fx.Node, constant: str = "", name: str = "") -> None:
        call = constant or self.call(node)
        name = self.names[node] = name or self.new_name("constant" if constant else name_of(node).strip("_"))
        self.annotations[name] = annotation(node.meta.get("val"))
        self.lines.append((name, call))

    def source(self, outputs: list[fx.Node], annotations: dict[str, str]) -> str:
        parameters = "".join(f", {name}{annotations.get(name, '')}" for name in self.parameters)
        lines = [f"{name}{annotations.get(name, '')} = {call}" for name, call in self.lines]
        returned = ", ".join(self.names[node] for node in outputs)
        return "\n    ".join([f"def forward(self{parameters}):", *lines, f"return [{returned}]\n"])


def print_region(nodes: list[fx.Node]) -> Printed:
    printer, inside = Printer(), set(nodes)
    for node in nodes:
        printer.add(node)
    outputs = [node for node in nodes if name_of(node) == "copy_" or not inside.issuperset(node.users)]
    reductions = [name_of(node) for node in nodes if name_of(node) in REDUCTIONS]
    digest = hashlib.sha256(printer.source(outputs, {}).encode()).hexdigest()
    return Printed(
        f"{'_'.join(reductions[:3]) or 'pointwise'}_{digest[:12]}",
        "reduction" if reductions else "pointwise",
        printer.source(outputs, printer.annotations),
        list(printer.parameters.values()),
    )
