"""What pickle cannot copy by itself: kernels, extensions, compiled functions and PyTorch's operators.

A `reduce_` function runs in the user's interpreter. It names the function that makes the object again in the
worker, and that one's arguments.
"""

import ast
import functools
import gc
import hashlib
import importlib
import importlib.util
import inspect
import linecache
import operator
import sys
from collections.abc import Callable
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any
from unittest import mock

import torch
from torch._library import custom_ops

from ..bridge.pytorch.imports import file_of, is_extension, is_own
from ..bridge.values import Json

Reduction = tuple[Callable[..., Any], tuple[Any, ...]] | None

JIT_OPTIONS = ("version", "do_not_specialize", "do_not_specialize_on_alignment", "debug", "noinline")


def is_a(value: object, package: str, class_name: str) -> bool:
    """Without importing a package that the user has not."""
    kinds = type(value).__mro__
    return any(kind.__name__ == class_name and kind.__module__.startswith(package) for kind in kinds)


def is_own_function(function: Any) -> bool:
    module = sys.modules.get(getattr(function, "__module__", None) or "")
    return module is None or is_own(module)


def installed(module: str, name: str) -> Any:
    return operator.attrgetter(name)(importlib.import_module(module))


def reduce_special_module(value: Any) -> Reduction:
    """Such as torch.ops and torch.backends.cudnn, which have classes of their own."""
    if not isinstance(value, ModuleType) or type(value) is ModuleType:
        return None
    if isinstance(value, torch._ops._OpNamespace):
        return installed, ("torch", f"ops.{value.name}")
    name = next((name for name, module in sys.modules.items() if module is value), None)
    return (importlib.import_module, (name,)) if name else None


def globals_in_source(function: FunctionType, source: str) -> Json:
    """A kernel's compiler also reads its annotations and defaults, which its bytecode does not mention."""
    names = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    return {name: function.__globals__[name] for name in sorted(names & function.__globals__.keys())}


def reduce_triton_kernel(kernel: Any) -> Reduction:
    if is_a(kernel, "triton", "InterpretedFunction"):
        return interpreted_kernel, (kernel.fn,)
    if not is_a(kernel, "triton", "JITCallable"):
        return None
    function = kernel.fn
    if getattr(
        sys.modules.get(function.__module__), function.__name__, None
    ) is kernel and not is_own_function(function):
        return installed, (function.__module__, function.__name__)
    options = {name: getattr(kernel, name) for name in JIT_OPTIONS if hasattr(kernel, name)}
    scope = globals_in_source(function, kernel.src)
    return jit_kernel, (type(kernel), function, kernel.raw_src, kernel.src, scope, options)


def jit_kernel(
    kind: type, function: FunctionType, lines: list[str], source: str, scope: Json, options: Json
) -> Any:
    """From the text that it was defined with, which its file may no longer have."""
    function.__globals__.update(scope)
    file, first = function.__code__.co_filename, function.__code__.co_firstlineno
    with mock.patch.dict(linecache.cache, {file: (0, None, ["\n"] * (first - 1) + lines, file)}):
        kernel = kind(function, **options)
    if kernel.src != source:
        kernel._unsafe_update_src(source)
    return kernel


def interpreted_kernel(function: FunctionType) -> Any:
    import triton
    import triton.language

    function.__globals__.setdefault("tl", triton.language)  # The interpreter looks for it there.
    return triton.jit(function)


def reduce_tile_kernel(kernel: Any) -> Reduction:
    if not is_a(kernel, "cuda.tile", "kernel"):
        return None
    kind: Any = type(kernel)
    return functools.partial(kind, **vars(kernel._compiler_options)), (kernel._pyfunc,)


def digest_of(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def reduce_extension(value: Any) -> Reduction:
    """One from `load_inline` is in no folder of the path, and need not be in sys.modules either."""
    if isinstance(value, ModuleType) and is_own(value) and is_extension(value):
        return extension, (value.__name__, file_of(value), digest_of(file_of(value)))
    if not isinstance(value, BuiltinFunctionType) or not value.__module__ or not is_own_function(value):
        return None
    for module in gc.get_objects():
        is_its = type(module) is ModuleType and vars(module).get(value.__name__) is value
        if is_its and is_own(module) and is_extension(module):
            return getattr, (module, value.__name__)
    return None


@functools.cache
def extension(name: str, file: str, digest: str) -> ModuleType:
    """The digest makes the code a part of the candidate's hash."""
    spec: Any = importlib.util.spec_from_file_location(name, file)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def reduce_cached_function(function: Any) -> Reduction:
    if not is_a(function, "functools", "_lru_cache_wrapper") or not is_own_function(function):
        return None
    return cached_function, (function.__wrapped__, function.cache_parameters())


def cached_function(function: FunctionType, parameters: Json) -> Any:
    return functools.lru_cache(**parameters)(function)


def reduce_compiled_function(function: Any) -> Reduction:
    if is_a(function, "torch", "OptimizedModule"):
        context, original = function.dynamo_ctx, function._orig_mod
    elif isinstance(function, FunctionType) and function.__code__.co_name == "compile_wrapper":
        context = inspect.getclosurevars(function).nonlocals["self"]
        original = vars(function)["_torchdynamo_orig_callable"]
    else:
        return None
    backend = context.callback
    while hasattr(backend, "_torchdynamo_orig_backend"):
        backend = backend._torchdynamo_orig_backend
    return compiled_function, (original, backend, context.fullgraph, context._dynamic)


def compiled_function(original: Any, backend: Any, fullgraph: bool, dynamic: bool | None) -> Any:
    return torch._dynamo.optimize(backend, nopython=fullgraph, dynamic=dynamic)(original)


def names_in_operator(value: Any) -> list[str]:
    if isinstance(value, torch._ops._OpNamespace):
        return ["ops", value.name]
    is_operator = isinstance(value, torch._ops.OpOverload | torch._ops.OpOverloadPacket)
    return ["ops", *str(value).split(".")] if is_operator else []


def reduce_operator(value: Any) -> Reduction:
    if names := names_in_operator(value):
        return installed, ("torch", ".".join(names))
    if not isinstance(value, custom_ops.CustomOpDef):
        return None
    kernels = {
        device: inspect.getclosurevars(inspect.unwrap(wrapped)).nonlocals["fn"]
        for device, wrapped in value._backend_fns.items()
    }
    return custom_operator, (value._namespace, value._name, value._schema, kernels, value._abstract_fn)


def custom_operator(namespace: str, name: str, schema: str, kernels: dict[str | None, Any], fake: Any) -> Any:
    made = custom_ops.CustomOpDef(namespace, name, schema, next(iter(kernels.values())))
    for device, kernel in kernels.items():
        made.register_kernel(device, kernel)
    if fake is not None:
        made.register_fake(fake)
    return made


def load_library(file: str, digest: str) -> None:
    torch.ops.load_library(file)


class Library:
    def __init__(self, file: str) -> None:
        self.file = file

    def __reduce__(self) -> Any:
        return load_library, (self.file, "" if "/site-packages/" in self.file else digest_of(self.file))


class WithOperators:
    """Unpickles as its value, once the operators that this may reach through `torch.ops` are there."""

    def __init__(self, value: Any, names: set[str]) -> None:
        self.value, self.names = value, names

    def __reduce__(self) -> Any:
        libraries = sorted(torch.ops.loaded_libraries) if "ops" in self.names else []
        defined = [one for one in custom_ops.OPDEFS.values() if {one._namespace, one._name} <= self.names]
        return operator.getitem, ([*map(Library, libraries), *defined, self.value], -1)


REDUCERS = (
    reduce_special_module,
    reduce_triton_kernel,
    reduce_tile_kernel,
    reduce_extension,
    reduce_cached_function,
    reduce_compiled_function,
    reduce_operator,
)


def reduce(value: Any) -> Reduction:
    return next(filter(None, (reducer(value) for reducer in REDUCERS)), None)
