"""Turns the operator calls of a graph into a function over PyTorch's tensors.

isokern has worked out every number and size. What is left to PyTorch is what each operator computes.
"""

from collections.abc import Callable
from typing import Any

import torch
import torch.fx

from ..failures import Failure, summary
from ..values import Json, decode
from . import fp4
from .operators import FACTORIES, TENSOR_OPERATORS
from .tensors import TORCH_DTYPES

Tensors = dict[int, Any]  # by the numbers that isokern gives them

FP4 = "f4e2m1"
# They may bring other numbers into a tensor of f4e2m1, or name its dtype.
CONVERTING = {
    "cast",
    "convert_element_type",
    "copy",
    "constant_pad_nd",
    "full_like",
    "zeros_like",
    "ones_like",
}


def argument_of(value: Any, tensors: Tensors) -> Any:
    match value:
        case list():
            return [argument_of(item, tensors) for item in value]
        case {"tensor": number}:
            return tensors[number]
        case {"slice": bounds}:
            return slice(*bounds)
        case {"ellipsis": _}:
            return ...
        case str():
            return TORCH_DTYPES.get(value, value)
    return decode(value, TORCH_DTYPES.__getitem__)


def has_tensor(value: Any) -> bool:
    return any(map(has_tensor, value)) if isinstance(value, list) else isinstance(value, torch.fx.Node)


def function_of(operator: Callable[..., Any], place: str) -> Callable[..., Any]:
    """FX wants a function with a name. An error learns here which line of the reference it came from."""

    def call(*arguments: Any, **named: Any) -> Any:
        if torch.compiler.is_compiling():
            return operator(*arguments, **named)
        try:
            return operator(*arguments, **named)
        except Exception as error:
            error.add_note(place)
            raise

    return call


def with_fp4(operator: Callable[..., Any], name: str, reads: bool, writes: bool) -> Callable[..., Any]:
    """The operator on a first operand or with a result of f4e2m1, both in their carrier."""

    def bit_cast(self: torch.Tensor, size: Any) -> Any:
        if not isinstance(size, torch.dtype):
            return operator(self, size)
        bits = fp4.packed(self) if reads else self
        return fp4.unpacked(bits) if writes else bits.view(size)

    def rounding(*arguments: Any, **named: Any) -> Any:
        def wide(value: Any) -> Any:
            return torch.float32 if value is fp4.PAIRS else value

        return fp4.rounded(
            operator(*map(wide, arguments), **{key: wide(value) for key, value in named.items()})
        )

    def refuse(*_: Any, **__: Any) -> Any:
        raise NotImplementedError("PyTorch cannot update f4e2m1 in place")

    if name == "view":
        return bit_cast
    if name == "copy_" and writes:
        return refuse
    return rounding if writes and (not reads or name in CONVERTING) else operator


def add_call(graph: torch.fx.Graph, call: Json, line: str, tensors: Tensors, device: torch.device) -> None:
    name = call["operator"]
    arguments = argument_of(call["arguments"], tensors)
    named = {keyword: argument_of(value, tensors) for keyword, value in call["named"].items()}
    if name in FACTORIES:
        arguments.insert(0, device)
    elif name not in TENSOR_OPERATORS:
        raise Failure("unsupported", f"PyTorch has no operator {name}")
    elif not has_tensor([*arguments, *named.values()]):
        arguments[0] = graph.call_function(torch.full, ([], arguments[0]), {"device": device})

    operator = FACTORIES.get(name) or TENSOR_OPERATORS[name]
    first = next(iter([*arguments, *named.values()]))
    reads_fp4 = isinstance(first, torch.fx.Node) and first.meta.get("dtype") == FP4
    if reads_fp4 or call["dtype"] == FP4:
        operator = with_fp4(operator, name, reads_fp4, call["dtype"] == FP4)
    result = graph.call_function(function_of(operator, f"in '{line}': "), tuple(arguments), named)
    is_list = isinstance(call["result"], list)
    for position, item in enumerate(call["result"] if is_list else [call["result"]]):
        tensors[item["tensor"]] = graph.call_method("__getitem__", (result, position)) if is_list else result
        tensors[item["tensor"]].meta["dtype"] = call["dtype"]


def converted(
    graph: torch.fx.Graph, convert: Callable[..., Any], tensor: torch.fx.Node, view: Json
) -> torch.fx.Node:
    """An input or an output, through `convert` if it is of f4e2m1."""
    if view["dtype"] == FP4:
        tensor = graph.call_function(convert, (tensor, fp4.paired_dimension(view["shape"], view["strides"])))
    tensor.meta["dtype"] = view["dtype"]
    return tensor


def generate(series: Json, device: torch.device) -> Callable[..., list[torch.Tensor]]:
    """A function of the inputs, in their order, that gives the outputs named in "returned"."""
    graph = torch.fx.Graph()
    inputs = [graph.placeholder(f"input_{number}") for number in range(len(series["inputs"]))]
    tensors = {
        number: converted(graph, fp4.unpacked, inputs[number], view)
        for number, view in enumerate(series["inputs"])
    }
    for call in series["calls"]:
        add_call(graph, call, series["lines"][call["line"]], tensors, device)
    results = zip(argument_of(series["results"], tensors), series["outputs"], strict=False)
    graph.output([converted(graph, fp4.packed, result, view) for result, view in results])
    function: Callable[..., list[torch.Tensor]] = torch.fx.GraphModule({}, graph).forward
    return function


def explain(error: BaseException, series: Json) -> str:
    places = [note for note in getattr(error, "__notes__", []) if note.startswith("in '")]
    return f"{series['file']}: {''.join(places)}{summary(error)}"
