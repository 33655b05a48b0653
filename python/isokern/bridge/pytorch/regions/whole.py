"""A function or a module as one region, with the names and the values that its source gives its tensors."""

import inspect
import keyword
import operator
import re
from collections.abc import Sequence
from typing import Any

import torch
from torch import fx
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from ...failures import Failure
from ...values import DTYPES, Json
from ..modules import weights_of
from .cutting import is_item, missing_operators, name_of
from .printing import Printed, Printer
from .samples import Samples, generator_of, has_values, structure_of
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


def fixed_tensor(node: fx.Node) -> torch.Tensor:
    """One that the function closes over, or makes from numbers of its own."""
    tensor = operator.attrgetter(str(node.target))(node.graph.owning_module)
    return tensor if getattr(tensor, "constant", None) is None else tensor.constant


def write_constant(printer: Printer, node: fx.Node, name: str) -> None:
    tensor = fixed_tensor(node)
    if not has_values(tensor) or len(tensor.unique()) != 1:
        raise Failure(
            "crashed",
            f"it uses a fixed tensor of shape {list(tensor.shape)}; make that an argument or a buffer",
        )
    value = tensor.flatten()[0].item()
    full = f"torch.ops.aten.full.default({list(tensor.shape)}, {value!r}, dtype={tensor.dtype})"
    printer.add(node, full, name)


def variable_holding(tensor: torch.Tensor, function: Any) -> str:
    if not inspect.isfunction(function):
        return "fixed"
    found = inspect.getclosurevars(function)
    for variable, value in (dict(found.globals) | dict(found.nonlocals)).items():
        held = {"": value} if isinstance(value, torch.Tensor) else weights_of(value)
        for key in (key for key, other in held.items() if other is tensor):
            return f"{variable}_{key}"
    return "fixed"


class Whole:
    """A traced function. With `takes_fixed`, the tensors that it closes over become inputs too."""

    def __init__(self, built: Built, operators: set[str], file: str, takes_fixed: bool = False) -> None:
        self.built = built
        (self.graph,) = aten_graphs(built, False, file, UNDIVIDED, StepLimit)
        if missing := missing_operators(self.graph, operators):
            raise Failure("crashed", f"{file}: a reference has no {', '.join(sorted(missing))}")
        self.names = tensor_names(built)
        given = {id(tensor): tensor for tensor in built.tensors()}
        nodes = dict(zip(map(id, built.tensors()), self.graph.find_nodes(op="placeholder"), strict=True))
        self.tensors = {name: given[identity] for identity, name in self.names.items()}
        self.inputs = {nodes[identity]: name for identity, name in self.names.items()}
        for node in self.graph.find_nodes(op="get_attr") if takes_fixed else []:
            self.take_fixed(node)

        self.outputs = list(self.graph.output_node().args[0])
        # A function that returns nothing has the inputs that it updates as its outputs.
        updates = [] if self.outputs else [node for node in self.graph.nodes if name_of(node) == "copy_"]
        self.updated = [self.inputs[node.args[0]] for node in updates]
        self.outputs += updates
        if not self.outputs:
            raise Failure("crashed", f"{file}: it returns no tensor")

    def take_fixed(self, node: fx.Node) -> None:
        tensor = fixed_tensor(node)
        is_literal = any(name_of(user) == "lift_fresh_copy" for user in node.users)
        if not has_values(tensor) or (is_literal and tensor.numel() == 1):
            return
        known = next((name for name, other in self.tensors.items() if other is tensor), None)
        name = known or usable_name(variable_holding(tensor, self.built.model), set(self.tensors))
        self.inputs[node], self.tensors[name] = name, tensor

    def output_names(self, wanted: Sequence[str]) -> dict[fx.Node, str]:
        count, taken = len(self.outputs), set(self.tensors)
        if len(wanted) != count:
            wanted = ["out"] if count == 1 else [f"out_{i}" for i in range(count)]
        names: dict[fx.Node, str] = {}
        for node, name in zip(self.outputs, wanted, strict=True):
            names.setdefault(node, usable_name(name, taken))
        return names

    def printed(self, name: str, samples: Samples, point: str, outputs: Sequence[str] = ()) -> Printed:
        output_names = self.output_names(outputs)
        printer = Printer({*self.tensors, *output_names.values()})
        for node, own_name in self.inputs.items():
            tensor = self.tensors[own_name]
            printer.add_input(node, own_name, structure_of(tensor) or generator_of(samples.of(tensor)))
        for node in self.graph.nodes:
            if node.op == "get_attr" and node not in self.inputs:
                write_constant(printer, node, output_names.get(node, ""))
            elif node.op == "call_function" and (node.users or not is_item(node)):
                printer.add(node, name=output_names.get(node, ""))
        source = printer.source(self.outputs, printer.annotations)
        call = describe_call(self.built, self.names)
        return Printed(name, "whole", source, list(printer.parameters.values()), call, point)
