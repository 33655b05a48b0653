"""The three kinds of hosted contestant, each as a function from its inputs to the outputs that it returns."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import torch

from ..failures import Failure, located
from ..port_module import port_module
from ..values import Json, decode_all
from . import generator
from .settings import default_settings
from .tensors import TORCH_DTYPES

Inputs = dict[str, torch.Tensor]
Run = Callable[[Inputs], list[Any]]


def compile_statically(function: Callable[..., Any], backend: Any = "inductor") -> Any:
    """Each reference is new code to Dynamo, so no limit on recompiling can send it back to eager PyTorch."""
    return torch.compile(function, backend=backend, fullgraph=True, dynamic=False)


def in_order(returned: Any, contestant: Json) -> list[Any]:
    """What a port's `run` gave: a tensor, a sequence in the pattern's order, or a dict by name."""
    names, file = contestant["returned"], contestant["file"]
    if isinstance(returned, dict):
        if set(returned) != set(names):
            raise Failure("wrong", f"{file}: run() returns {list(returned)}, but the outputs are {names}")
        return [returned[name] for name in names]
    outputs = [] if returned is None else list(returned) if isinstance(returned, list | tuple) else [returned]
    if len(outputs) != len(names):
        raise Failure("wrong", f"{file}: run() returns {len(outputs)} values, but the outputs are {names}")
    return outputs


def port_function(run: Any, contestant: Json) -> Run:
    file, names = contestant["file"], [view["name"] for view in contestant["inputs"]]
    if not callable(run):
        raise Failure("compile_error", f"{file}: a torch port needs a function run({', '.join(names)})")
    signature = inspect.signature(run)
    takes_any = any(one.kind is one.VAR_KEYWORD for one in signature.parameters.values())
    constants = decode_all(contestant["constants"], TORCH_DTYPES.__getitem__)
    constants = {
        name: value for name, value in constants.items() if takes_any or name in signature.parameters
    }
    if "POINT" in signature.parameters and "POINT" not in names:
        constants.setdefault("POINT", contestant["point"])
    try:
        signature.bind(**dict.fromkeys(names), **constants)
    except TypeError as error:
        message = f"run() is given the inputs by name ({', '.join(names)}) and the plan's constants: {error}"
        raise Failure("compile_error", f"{file}: {message}") from error
    return lambda inputs: in_order(run(**inputs, **constants), contestant)


@contextlib.contextmanager
def loaded(contestant: Json, device: torch.device) -> Iterator[Run]:
    with default_settings(contestant["tf32"]):
        if contestant["series"] == "port":
            with port_module(contestant) as module:
                yield port_function(vars(module).get("run"), contestant)
            return
        function = generator.generate(contestant, device)
        if contestant["series"] == "compile":
            function = compile_statically(function)
        yield lambda inputs: function(*inputs.values())


def explain(error: BaseException, contestant: Json) -> str:
    is_port = contestant["series"] == "port"
    return located(error, contestant["file"]) if is_port else generator.explain(error, contestant)


def status_of(error: BaseException, contestant: Json) -> str:
    """Of an error on the first run."""
    if isinstance(error, torch.OutOfMemoryError | torch.AcceleratorError):
        return "crashed"
    errors = torch._dynamo.exc
    if isinstance(error, errors.TorchDynamoException) and not isinstance(error, errors.TorchRuntimeError):
        return "compile_error"
    # A generated series has no author to blame: PyTorch refuses something that the reference allows.
    return "crashed" if contestant["series"] == "port" else "unsupported"
