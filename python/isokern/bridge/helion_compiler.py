"""Compiles a Helion kernel with no GPU: to Triton, whose launch is caught and compiled like any other."""

import contextlib
import inspect
import os
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple
from unittest import mock

# Helion asks the GPU that it finds. The code must be the same on a machine with none.
os.environ["CUDA_VISIBLE_DEVICES"] = ""

import helion
import helion.language as hl
import torch
from helion._hardware import HardwareInfo
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from triton.compiler import CompilationError

from . import slots, triton_compiler
from .arguments import HOPPER, Buffer, Kernel, Scalar, arch_number, compiler_options, find_kernel
from .failures import causes, located, one_line, refusing, summary
from .port_module import execute, port_module
from .pytorch.tensors import DTYPE_NAMES, TORCH_DTYPES
from .values import Json


class Launch(NamedTuple):
    jitted: Any
    grid: tuple[int, ...]
    arguments: tuple[Any, ...]
    options: Json


class OnlyViews(TorchDispatchMode):  # type: ignore[misc]
    """Nothing but the one kernel will run, so the host code may do no work of its own."""

    def __init__(self, kernel: Kernel) -> None:
        super().__init__()
        self.kernel = kernel

    def __torch_dispatch__(self, step: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if not step.is_view:
            advice = "give it its outputs as arguments, and use the plan's scratch() and zero()"
            raise self.kernel.refuse(f"its host code calls {step}; {advice}")
        return step(*args, **(kwargs or {}))


def stand_in(argument: Buffer | Scalar) -> Any:
    if isinstance(argument, Scalar):
        return argument.value
    storage = torch.empty(argument.extent(), dtype=TORCH_DTYPES[argument.dtype], device="meta")
    return storage.as_strided(argument.shape, argument.strides, argument.offset)


def caught_launch(code: str, scratch: Path, kernel: Kernel, values: list[Any], constants: Json) -> Launch:
    launches = []

    def launcher(jitted: Any, grid: tuple[int, ...], *arguments: Any, **options: Any) -> None:
        launches.append(Launch(jitted, grid, arguments, options))

    def multiprocessors(device: torch.device, reserved_sms: int = 0) -> int:
        if "SMS" not in constants:
            raise kernel.refuse("a persistent kernel needs constants(SMS)")
        return max(int(constants["SMS"]) - reserved_sms, 1)

    generated = ModuleType("generated")
    execute(generated, str(scratch / "generated.py"), code)
    with OnlyViews(kernel), mock.patch.object(helion.runtime, "get_num_sm", multiprocessors):
        vars(generated)[kernel.function.__name__](*values, _launcher=launcher)
    if len(launches) != 1:
        raise kernel.refuse(f"it makes {len(launches)} launches; give each its own function and plan line")
    return launches[0]


def describe(value: Any, given: list[Any]) -> tuple[Json, Any]:
    """An argument of the Triton kernel: as a plan would give it, and as a slot."""
    if not isinstance(value, torch.Tensor):
        dtype = "f32" if isinstance(value, float) else "i32" if abs(value) < 2**31 else "i64"
        return {"dtype": dtype, "value": value}, slots.scalar_bytes(dtype, value).hex()
    storage = value.untyped_storage()
    index = next(
        i for i, one in enumerate(given) if torch.is_tensor(one) and one.untyped_storage() is storage
    )
    start, own_start = (one.storage_offset() * one.element_size() for one in (value, given[index]))
    layout = {"shape": list(value.shape), "strides": list(value.stride()), "offset": value.storage_offset()}
    return layout | {"dtype": DTYPE_NAMES[value.dtype]}, slots.pointer(index, start - own_start)


def build(launch: Launch, given: list[Any], question: Json) -> Json:
    kernel = triton_compiler.kernel_of(launch.jitted)
    named = dict(zip(launch.jitted.arg_names, launch.arguments, strict=True))
    constants = {name: named.pop(name) for name in kernel.constant_names}
    described = [describe(value, given) for value in named.values()]
    arguments = {"arguments": [argument for argument, _ in described], "constants": constants}
    options = {"options": launch.options, "extra_options": []}
    answer = triton_compiler.build(launch.jitted, kernel, question | arguments | options)
    answer["slots"] = [described[slot][1] if isinstance(slot, int) else slot for slot in answer["slots"]]
    return answer | {"grid": [*map(int, launch.grid), 1, 1][:3]}


def explain(error: Exception, file: str) -> str:
    if isinstance(error, CompilationError):
        return f"{file}: in the Triton that Helion made of it: {summary(list(causes(error))[-1])}"
    line = re.search(rf'File "{re.escape(file)}", line (\d+)', str(error))
    return (
        f"{file}:{line[1]}: {one_line(str(error).partition('While processing')[0])}"
        if line
        else located(error, file)
    )


@contextlib.contextmanager
def pretended_gpu(arch: str) -> Iterator[None]:
    """As much of one as Helion and Inductor ask for while they trace. Its size only bounds the autotuner."""
    major, minor = divmod(arch_number(arch), 10)
    sizes = {
        "multi_processor_count": 132,
        "regs_per_multiprocessor": 65536,
        "max_threads_per_multi_processor": 2048,
    }
    properties = SimpleNamespace(major=major, minor=minor, warp_size=32, **sizes)
    hardware = HardwareInfo("cuda", arch, str(torch.version.cuda), f"sm{major}{minor}")
    answers = {
        "_lazy_init": None,
        "device_count": 1,
        "current_device": 0,
        "_get_device_properties": properties,
        "get_device_capability": (major, minor),
    }
    with (
        mock.patch.multiple(
            torch.cuda, create=True, **{name: mock.Mock(return_value=one) for name, one in answers.items()}
        ),
        mock.patch.object(helion._hardware, "get_hardware_info", return_value=hardware),
        mock.patch.object(helion._compat, "_supports_tensor_descriptor", lambda: arch_number(arch) >= HOPPER),
    ):
        yield


def to_triton(function: Any, values: list[Any], question: Json) -> str:
    own = dict(function.configs[0]) if function.configs else {}
    known = inspect.signature(helion.Config).parameters.keys() - {"kwargs"}
    config = helion.Config(**own | compiler_options(question, known))
    mode, gpu = FakeTensorMode(), torch.device("cuda", 0)
    with pretended_gpu(question["arch"]):
        fakes = [FakeTensor(mode, one, gpu) if torch.is_tensor(one) else one for one in values]
        return str(function.bind(tuple(fakes)).to_triton_code(config))


def compile_kernel(question: Json) -> Json:
    with triton_compiler.own_knobs() as scratch, port_module(question) as module:
        function = find_kernel(module, question["kernel"], helion.Kernel, "@helion.kernel")
        parameters = inspect.signature(function.fn, eval_str=True).parameters
        kernel = Kernel(
            function.fn, [name for name, one in parameters.items() if one.annotation is hl.constexpr]
        )
        given = {name: stand_in(one) for name, one in kernel.arguments(question["arguments"]).items()}
        named = given | kernel.constants(question["constants"], TORCH_DTYPES.__getitem__)
        values = [named[name] for name in parameters]
        with refusing(lambda error: explain(error, question["file"])):
            code = to_triton(function, values, question)
            launch = caught_launch(code, scratch, kernel, values, question["constants"])
            return build(launch, list(given.values()), question)
