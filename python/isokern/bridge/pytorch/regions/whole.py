"""A function or a module as one region, with the names and the values that its source gives its tensors."""

import inspect
import keyword
import operator
import re
from typing import Any

import torch
from torch import fx
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from ...failures import Failure
from ...values import DTYPES, Json
from ..modules import weights_of
from .cutting import is_item, missing_operators
from .printing import Printed, Printer
from .samples import Samples, generator_of
from .tracing import Built, aten_graphs

# Inductor would take these apart. Whole, `eager` calls what the source called.
UNDIVIDED = {
    *("mm", "bmm", "addmm", "baddbmm", "convolution", "max_pool2d_with_indices", "max_pool3d_with_indices"),
    *("_softmax", "_log_softmax", "logsumexp", "tril", "triu"),
    *("gelu", "silu", "leaky_relu", "elu", "softplus", "hardtanh", "hardsigmoid", "hardswish"),
}
RESERVED = {*DTYPES, "inf", "nan", "pi", "self", "seeds"}


class StepLimit(TorchDispatchMode):  # type: ignore[misc]
    """Stops a loop that would take minutes to unroll, into more lines than a reference may have."""

    MOST_STEPS = 10_000
    steps = 0

    def __torch_dispatch__(self, step: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.steps += step.namespace == "aten"
        if self.steps > self.MOST_STEPS:
            raise OverflowError(
                f"it takes more than {self.MOST_STEPS:,} steps, which is all that a reference may have"
            )
        return step(*args, **(kwargs or {}))


def usable_name(wanted: str, taken: set[str]) -> str:
    """Capitals are for a pattern's sizes."""
    name = re.sub(r"[^a-z0-9]+", "_", wanted.lower()).strip("_")
    name = name if name[:1].isalpha() else f"layer_{name}"
    while name in taken or name in RESERVED or keyword.iskeyword(name):
        name += "_"
    taken.add(name)
    return name


def argument_names(built: Built) -> dict[str, Any]:
    function = built.model.forward if isinstance(built.model, torch.nn.Module) else built.model
    try:
        return dict(inspect.signature(function).bind(*built.args, **built.kwargs).arguments)
    except (TypeError, ValueError):  # A built-in has no signature; a wrong call is refused when it is traced.
        return {f"input_{i}": value for i, value in enumerate(built.args)} | built.kwargs


def tensor_names(built: Built) -> dict[int, str]:
    """By each tensor's id. One in a list or a dict is named by its way there."""
    names: dict[int, str] = {}
    taken: set[str] = set()
    for path, leaf in pytree.tree_leaves_with_path(argument_names(built) | {"": weights_of(built.model)}):
        if isinstance(leaf, torch.Tensor):
            if id(leaf) in names:
                raise Failure(
                    "crashed", f"'{names[id(leaf)]}' is passed twice; give each argument a tensor of its own"
                )
            names[id(leaf)] = usable_name(pytree.keystr(path), taken)
    return names


def describe_call(built: Built, names: dict[int, str]) -> Json:
    """What a port that is a module needs, to be built and called as this one was."""
    arguments = [
        {"input": names[id(one)]} if isinstance(one, torch.Tensor) else {"value": repr(one)}
        for one in built.args
    ]
    weights = {key: names[id(tensor)] for key, tensor in weights_of(built.model).items()}
    return {"init": repr(built.init), "arguments": arguments, "weights": weights}


def write_constant(printer: Printer, node: fx.Node) -> None:
    """A tensor that the function makes from numbers of its own."""
    tensor = operator.attrgetter(str(node.target))(node.graph.owning_module)
    tensor = tensor if getattr(tensor, "constant", None) is None else tensor.constant
    if tensor.is_meta or isinstance(tensor, torch._subclasses.FakeTensor) or len(tensor.unique()) != 1:
        raise Failure(
            "crashed",
            f"it uses a fixed tensor of shape {list(tensor.shape)}; make that an argument or a buffer",
        )
    value = tensor.flatten()[0].item()
    printer.add(node, f"torch.ops.aten.full.default({list(tensor.shape)}, {value!r}, dtype={tensor.dtype})")


def print_whole(built: Built, samples: Samples, name: str, operators: set[str], file: str) -> Printed:
    (graph,) = aten_graphs(built, False, file, UNDIVIDED, StepLimit)
    if missing := missing_operators(graph, operators):
        raise Failure("crashed", f"{file}: a reference has no {', '.join(sorted(missing))}")
    names = tensor_names(built)
    printer = Printer(set(names.values()))
    inputs = dict(zip(map(id, built.tensors()), graph.find_nodes(op="placeholder"), strict=True))
    tensors = {id(tensor): tensor for tensor in built.tensors()}
    for identity, own_name in names.items():
        printer.add_input(inputs[identity], own_name, generator_of(samples.of(tensors[identity])))
    for node in graph.nodes:
        if node.op == "get_attr":
            write_constant(printer, node)
        elif node.op == "call_function" and (node.users or not is_item(node)):
            printer.add(node)
    outputs = list(graph.output_node().args[0])
    if not outputs:
        raise Failure("crashed", f"{file}: it returns no tensor")
    source = printer.source(outputs, printer.annotations)
    return Printed(name, "whole", source, list(printer.parameters.values()), describe_call(built, names))
