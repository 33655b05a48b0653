"""`eager`, `compile` and ports, each as a function from its inputs to the outputs that it returns."""

import contextlib
import inspect
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from ..failures import Failure, located
from ..port_module import port_module
from ..values import Json, decode_all
from . import generator, modules, oracles
from .autotuning import TUNED_OPTIONS, steady_autotuning
from .settings import Settings, default_settings, repeating_imports
from .tensors import TORCH_DTYPES

# The name by which the stored ports of an imported corpus may know this module.
sys.modules["isokern_bridge.pytorch.oracles"] = oracles

Inputs = dict[str, torch.Tensor]
Run = Callable[[Inputs], list[Any]]

COMPILE_OPTIONS = {"compile": None, "compile_tuned": TUNED_OPTIONS}


def compile_statically(
    function: Callable[..., Any], backend: Any = "inductor", options: Json | None = None
) -> Any:
    """Each reference is new code to Dynamo, so no limit on recompiling can send it back to eager PyTorch."""
    return torch.compile(function, backend=backend, options=options, fullgraph=True, dynamic=False)


def in_order(returned: Any, series: Json) -> list[Any]:
    """What a port's `run` gave: a tensor, a sequence in the pattern's order, or a dict by name."""
    names, file = series["returned"], series["file"]
    if isinstance(returned, dict):
        if set(returned) != set(names):
            raise Failure("wrong", f"{file}: run() returns {list(returned)}, but the outputs are {names}")
        return [returned[name] for name in names]
    outputs = [] if returned is None else list(returned) if isinstance(returned, list | tuple) else [returned]
    if len(outputs) != len(names):
        raise Failure("wrong", f"{file}: run() returns {len(outputs)} values, but the outputs are {names}")
    return outputs


def port_function(run: Any, series: Json) -> Run:
    file, names = series["file"], [view["name"] for view in series["inputs"]]
    if not callable(run):
        raise Failure("compile_error", f"{file}: a torch port needs a function run({', '.join(names)})")
    signature = inspect.signature(run)
    takes_any = any(one.kind is one.VAR_KEYWORD for one in signature.parameters.values())
    constants = decode_all(series["constants"], TORCH_DTYPES.__getitem__)
    constants = {
        name: value for name, value in constants.items() if takes_any or name in signature.parameters
    }
    if "POINT" in signature.parameters and "POINT" not in names:
        constants.setdefault("POINT", series["point"])
    try:
        signature.bind(**dict.fromkeys(names), **constants)
    except TypeError as error:
        message = f"run() is given the inputs by name ({', '.join(names)}) and the plan's constants: {error}"
        raise Failure("compile_error", f"{file}: {message}") from error
    return lambda inputs: in_order(run(**inputs, **constants), series)


def entry_of(names: dict[str, Any], series: Json, device: torch.device) -> Any:
    if "run" in names or "ModelNew" not in names:
        return names.get("run")
    try:
        return modules.module_function(names["ModelNew"], series, device)
    except Failure:
        raise
    except Exception as error:
        raise Failure("compile_error", located(error, series["file"])) from error


@dataclass
class Loaded:
    run: Run
    settings: Settings

    def __call__(self, inputs: Inputs) -> list[Any]:
        return self.run(inputs)


@contextlib.contextmanager
def loaded_port(series: Json, settings: Settings, device: torch.device) -> Iterator[Run]:
    with contextlib.ExitStack() as undo:
        undo.callback(settings.refuse_lasting_variables, series, series.get("read_once", []))
        settings.keep_compiled_code_apart(series)
        with repeating_imports():
            module = undo.enter_context(port_module(series))
        settings.follow_environment()
        settings.keep_compiled_code_apart(series)
        function = port_function(entry_of(vars(module), series, device), series)

        def run(inputs: Inputs) -> list[Any]:
            outputs = function(inputs)
            if not settings.follow_environment():
                return outputs
            # What it has compiled in this run came too early for the variables that it has set in it.
            settings.keep_compiled_code_apart(series)
            return function(inputs)

        yield run


@contextlib.contextmanager
def loaded(series: Json, device: torch.device) -> Iterator[Loaded]:
    with default_settings(series["tf32"]) as settings, steady_autotuning(series):
        if series["kind"] == "port":
            with loaded_port(series, settings, device) as run:
                yield Loaded(run, settings)
            return
        function = generator.generate(series, device)
        if series["kind"] in COMPILE_OPTIONS:
            function = compile_statically(function, options=COMPILE_OPTIONS[series["kind"]])
        yield Loaded(lambda inputs: function(*inputs.values()), settings)


def explain(error: BaseException, series: Json) -> str:
    if isinstance(error, Failure):
        return error.reason
    is_port = series["kind"] == "port"
    return located(error, series["file"]) if is_port else generator.explain(error, series)


def status_of(error: BaseException, series: Json) -> str:
    """Of an error on the first run."""
    if isinstance(error, torch.OutOfMemoryError | torch.AcceleratorError):
        return "crashed"
    errors = torch._dynamo.exc
    if isinstance(error, errors.TorchDynamoException) and not isinstance(error, errors.TorchRuntimeError):
        return "compile_error"
    # A generated series has no author to blame: PyTorch refuses something that the reference allows.
    return "crashed" if series["kind"] == "port" else "unsupported"
