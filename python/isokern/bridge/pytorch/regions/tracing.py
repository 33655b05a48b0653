"""From a user's file to the ATen graphs that Inductor would be given. Nothing is computed."""

import contextlib
import dataclasses
import runpy
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import torch
import torch._inductor.lowering  # Some decompositions look into it, and do not import it.
from torch import fx
from torch._functorch.aot_autograd import aot_function, make_boxed_func
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._inductor.decomposition import select_decomp_table
from torch._subclasses import fake_tensor
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode
from torch.utils import _pytree as pytree

from ...failures import Failure, lines_in, located
from ..modules import weights_of
from .attention import keeping_attention_whole

Model = Callable[..., Any]

NEEDS_VALUES = (
    fake_tensor.DataDependentOutputException,
    fake_tensor.DynamicOutputShapeException,
    GuardOnDataDependentSymNode,
)


def tensors_in(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in pytree.tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def returned_tensors(returned: Any) -> list[torch.Tensor]:
    """Those of a dict in the order of their keys, which two functions need not have filled alike."""
    is_dict = type(returned) is dict
    return tensors_in([returned[key] for key in sorted(returned, key=str)] if is_dict else returned)


@dataclasses.dataclass
class Built:
    model: Model
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    init: list[Any] | None = None  # What the model's class was called with, where that is known.

    def tensors(self) -> list[torch.Tensor]:
        """In the order of the graph's inputs."""
        return tensors_in((weights_of(self.model), self.args, self.kwargs))


class SharedFakeMode(FakeTensorMode):  # type: ignore[misc]
    """A layer that is copied, as in nn.TransformerEncoder, must stay in the mode of the others."""

    def __deepcopy__(self, memo: Any) -> "SharedFakeMode":
        return self


def build_problem(names: dict[str, Any]) -> Built:
    """One of KernelBench's. Its inputs may take gigabytes, so nothing is allocated."""
    init = list(names["get_init_inputs"]())
    return Built(names["Model"](*init), tuple(names["get_inputs"]()), {}, init)


def build_model(file: str, watching: contextlib.AbstractContextManager[Any]) -> Built:
    """`watching` is entered while the model and its inputs are made."""
    sys.path.append(str(Path(file).resolve().parent))
    torch.manual_seed(0)
    try:
        names = runpy.run_path(file)
        build = names.get("build")
        if build is None and {"Model", "get_inputs", "get_init_inputs"} <= names.keys():
            with SharedFakeMode(allow_non_fake_inputs=True), watching:
                return build_problem(names)
        with watching:
            built = build() if callable(build) else None
    except ModuleNotFoundError as error:
        advice = f"install it for {sys.executable}, or name another Python in ISOKERN_PYTHON"
        raise Failure("crashed", f"{located(error, file)}; {advice}") from error
    except (Exception, SystemExit) as error:
        raise Failure("crashed", located(error, file)) from error
    if not (isinstance(built, tuple | list) and len(built) == 2 and callable(built[0])):
        found = f", not a {type(built).__name__}" if callable(build) else ""
        raise Failure("crashed", f"{file}: it needs a function build() that returns (model, inputs){found}")
    model, inputs = built
    if isinstance(inputs, dict):
        return Built(model, (), inputs)
    return Built(model, tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,), {})


def aten_graphs(
    built: Built,
    backward: bool,
    file: str,
    undivided: Collection[str] = (),
    around: Callable[[], Any] = contextlib.nullcontext,
) -> list[fx.Graph]:
    """The forward graph and, if asked, the backward one, split as torch.compile would split them.

    The operators in `undivided` are not taken apart, and the model runs inside the context `around()`.
    """
    model = built.model
    is_module = isinstance(model, torch.nn.Module)
    leaves, structure = pytree.tree_flatten((weights_of(model), built.args, built.kwargs))
    graphs: list[fx.Graph] = []

    def run(*tensors: torch.Tensor) -> list[torch.Tensor]:
        given = iter(tensors)
        filled = [next(given) if isinstance(leaf, torch.Tensor) else leaf for leaf in leaves]
        weights, positional, named = pytree.tree_unflatten(filled, structure)
        with around():
            if is_module:
                return returned_tensors(torch.func.functional_call(model, weights, positional, named))
            return returned_tensors(model(*positional, **named))

    def keep(module: fx.GraphModule, example_inputs: list[Any]) -> Any:
        graphs.append(module.graph)
        return make_boxed_func(module)

    traced = aot_function(
        run,
        keep,
        partition_fn=min_cut_rematerialization_partition,
        decompositions={
            step: parts
            for step, parts in select_decomp_table().items()
            if step.__name__.partition(".")[0] not in undivided
        },
        keep_inference_input_mutations=True,
    )
    mode = torch._guards.detect_fake_mode(leaves) or FakeTensorMode(allow_non_fake_inputs=True)
    # An input that was computed from another would lead the backward pass out of the model.
    fakes = [
        tensor
        if mode.is_our_fake(tensor)
        else mode.from_tensor(tensor.detach()).requires_grad_(tensor.requires_grad)
        for tensor in tensors_in(leaves)
    ]
    try:
        with keeping_attention_whole(), mode, torch.set_grad_enabled(backward):
            outputs = [output for output in traced(*fakes) if output.requires_grad and backward]
            if outputs:
                torch.autograd.backward(outputs, [torch.empty_like(output) for output in outputs])
    except NEEDS_VALUES as error:
        place = ":".join(map(str, [file, *lines_in(error, file)[-1:]]))
        cause = "what it does, or a shape, depends on a tensor's values"
        raise Failure("crashed", f"the model cannot be traced: {place}: {cause}") from error
    except (Exception, SystemExit) as error:
        raise Failure("crashed", f"the model cannot be traced: {located(error, file)}") from error
    if backward and not outputs:
        raise Failure("crashed", f"{file}: no output needs a gradient; set requires_grad on an input")
    return graphs


def warm_up() -> None:
    """The first trace imports for seconds. Done before the forks, that happens once for all the models."""
    aten_graphs(Built(torch.nn.functional.gelu, (torch.empty(1, device="meta"),), {}), False, __file__)
