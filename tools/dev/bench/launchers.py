"""One launch of a plan, made as a user of each Python language would make it."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torch_points  # noqa: F401  It puts the bridge on the path.

from isokern.bridge.pytorch.tensors import DTYPE_NAMES, TORCH_DTYPES

Step = Callable[[], Any]


@dataclass
class TensorMap:
    buffer: torch.Tensor
    box: list[int]


@dataclass
class Launch:
    kernel: Any
    grid: tuple[int, ...]
    args: list[Any]
    constants: dict[str, Any]  # a dtype is its name
    options: dict[str, Any]

    def buffers(self) -> list[Any]:
        """The arguments for a language that makes its own tensor maps."""
        return [one.buffer if isinstance(one, TensorMap) else one for one in self.args]

    def constants_of(self, function: Any, dtype_named: Callable[[str], Any]) -> dict[str, Any]:
        """In the order of its parameters."""
        names = [name for name in inspect.signature(function).parameters if name in self.constants]
        values = {name: self.constants[name] for name in names}
        return {
            name: dtype_named(value) if value in TORCH_DTYPES else value for name, value in values.items()
        }


def jit_step(launch: Launch, descriptor: Callable[[torch.Tensor, list[int]], Any]) -> Step:
    from isokern.bridge.triton_compiler import dtype_named

    kernel = launch.kernel
    named = launch.constants_of(kernel.fn, dtype_named)
    constants = {name: value for name, value in named.items() if name in kernel.fn.__annotations__}
    args = [descriptor(one.buffer, one.box) if isinstance(one, TensorMap) else one for one in launch.args]
    passed = dict(zip([name for name in kernel.arg_names if name not in constants], args, strict=True))
    return functools.partial(kernel[launch.grid], **passed, **constants, **launch.options)


def triton_step(launch: Launch) -> Step:
    from triton.tools.tensor_descriptor import TensorDescriptor

    return jit_step(launch, TensorDescriptor.from_tensor)


def gluon_step(launch: Launch) -> Step:
    from triton.experimental.gluon.language import NVMMASharedLayout
    from triton.experimental.gluon.nvidia.hopper import TensorDescriptor

    from isokern.bridge.triton_compiler import dtype_named

    def descriptor(buffer: torch.Tensor, box: list[int]) -> Any:
        layout = NVMMASharedLayout.get_default_for(box, dtype_named(DTYPE_NAMES[buffer.dtype]))
        return TensorDescriptor.from_tensor(buffer, box, layout)

    return jit_step(launch, descriptor)


def helion_step(launch: Launch) -> Step:
    import helion

    constants = launch.constants_of(launch.kernel.fn, TORCH_DTYPES.__getitem__)
    bound = launch.kernel.bind((*launch.buffers(), *constants.values()))
    compiled = bound.compile_config(helion.Config(**launch.options))
    return functools.partial(compiled, *launch.buffers(), **constants)


def tilelang_step(launch: Launch) -> Step:
    import tilelang
    import tilelang.language as T

    from isokern.bridge.tilelang_compiler import PASS_OPTIONS, dtype_named

    buffers = launch.buffers()
    types = [T.StridedTensor(one.shape, one.stride(), dtype_named(DTYPE_NAMES[one.dtype])) for one in buffers]
    given = {"TYPES": types} if "TYPES" in inspect.signature(launch.kernel).parameters else {}
    function = launch.kernel(**given, **launch.constants_of(launch.kernel, dtype_named))
    settings = {PASS_OPTIONS[name]: value for name, value in launch.options.items()}
    return functools.partial(tilelang.compile(function, pass_configs=settings), *buffers)


def cute_step(launch: Launch) -> Step:
    import cutlass.cute as cute

    from isokern.bridge.arguments import BUFFER_ALIGNMENT
    from isokern.bridge.cute_compiler import dtype_named

    tensors = [cute.runtime.from_dlpack(one, assumed_align=BUFFER_ALIGNMENT) for one in launch.buffers()]
    compiled = cute.compile(launch.kernel, *tensors, **launch.constants_of(launch.kernel, dtype_named))
    return functools.partial(compiled, *tensors)


LAUNCHERS: dict[str, Callable[[Launch], Step]] = {
    "triton": triton_step,
    "gluon": gluon_step,
    "helion": helion_step,
    "tilelang": tilelang_step,
    "cute": cute_step,
}
