"""Compiles a TileLang kernel with no GPU. Its launch and its tensor maps are read from the host's code."""

import inspect
import os
from pathlib import Path
from types import FunctionType
from typing import Any

from .folders import scratch_folder
from .installations import find_nvcc

# TileLang reads these as it is imported. Its own cache knows nvcc only by version.
os.environ["CUDA_HOME"] = str(find_nvcc().parent.parent)
os.environ["TILELANG_DISABLE_CACHE"] = "1"

import tilelang
import tilelang.language as T
from tilelang import tvm
from tilelang.cuda.backend import tilelang_callback_cuda_compile
from tilelang.jit import JITImpl

from . import slots
from .arguments import Buffer, Kernel, Scalar, argument_of, compiler_options, find_kernel, with_features
from .failures import located, refusing
from .port_module import port_module
from .values import DTYPES, Json

OWN_NAMES = {"f8e8m0": "uint8", "f4e2m1": "uint8"}
# What only TileLang's own launcher can give a kernel.
UNSUPPORTED = {
    "use_cooperative_groups": "a cooperative launch",
    "has_cuda_pdl_sync": "a programmatic dependent launch",
    "l2_persistent_map": "a part of L2 set aside",
}
PASS_OPTIONS = {key.value.removeprefix("tl."): key.value for key in tilelang.PassConfigKey}


def dtype_named(name: str) -> Any:
    return T.dtype(OWN_NAMES.get(name, DTYPES[name].name))


def type_of(argument: Buffer | Scalar) -> Any:
    dtype = dtype_named(argument.dtype)
    return dtype if isinstance(argument, Scalar) else T.StridedTensor(argument.shape, argument.strides, dtype)


def check_parameters(function: Any, arguments: list[Buffer | Scalar], kernel: Kernel) -> None:
    """As TileLang's launcher would. A kernel that has other sizes than its buffers would stray from them."""
    if len(function.params) != len(arguments):
        raise kernel.refuse(
            f"launch gives {len(arguments)} arguments, but its kernel takes {len(function.params)}"
        )
    for parameter, argument in zip(function.params, arguments, strict=True):
        buffer = function.buffer_map.get(parameter)
        taken = (
            f"{parameter.dtype}"
            if buffer is None
            else f"{buffer.dtype} {[str(size) for size in buffer.shape]}"
        )
        given = f"{dtype_named(argument.dtype)}"
        if isinstance(argument, Buffer):
            given += f" {[str(size) for size in argument.shape]}"
        if buffer is not None and isinstance(argument, Buffer) and given == taken:
            wanted = zip(argument.shape, argument.strides, buffer.strides or argument.strides, strict=True)
            if any(size > 1 and stride != int(own) for size, stride, own in wanted):
                given, taken = f"strides {argument.strides}", f"strides {list(buffer.strides)}"
        if given != taken:
            name = parameter.name if buffer is None else buffer.name
            raise kernel.refuse(f"launch gives {given} for {name}, which has {taken}".replace("'", ""))


def host_calls(host_module: Any) -> list[list[Any]]:
    calls = []

    def visit(node: Any) -> None:
        if isinstance(node, tvm.tirx.Call) and getattr(node.op, "name", "").endswith("call_packed"):
            calls.append([node.args[0].value, *node.args[1:]])

    for function in host_module.functions.values():
        tvm.tirx.stmt_functor.post_order_visit(function.body, visit)
    return calls


def tensor_map(call: list[Any], positions: dict[str, int], arguments: list[Any], kernel: Kernel) -> Json:
    """From the arguments of cuTensorMapEncodeTiled, whose dimensions are innermost first."""
    _, _, _, rank, address, *rest = call
    numbers, rank, position = [int(number) for number in rest], int(rank), positions.get(str(address))
    shape, stride_bytes, box, steps = (numbers[i * rank : (i + 1) * rank][::-1] for i in range(4))
    interleave, swizzle, _, fills_nan = numbers[4 * rank :]
    size = 0 if position is None else DTYPES[arguments[position].dtype].size
    if position is None or stride_bytes[-1] != size or set(steps) != {1} or interleave or fills_nan:
        raise kernel.refuse("it needs a kind of tensor map that isokern does not make", "unsupported")
    return slots.tensor_map(position, shape, [stride // size for stride in stride_bytes], box, swizzle)


def launch_of(function: Any, lowered: Any, arguments: list[Any], kernel: Kernel) -> Json:
    if len(lowered.device_mod.functions) != 1:
        raise kernel.refuse("it must launch one kernel; give each its own function and plan line")
    ((symbol, device),) = lowered.device_mod.functions.items()
    (host,) = lowered.host_mod.functions.values()
    attributes = dict(host.attrs) | dict(device.attrs)
    for name, need in UNSUPPORTED.items():
        if attributes.get(name):
            raise kernel.refuse(f"it needs {need}; host it with compiler(torch)", "unsupported")

    named = [function.buffer_map[one].data if one in function.buffer_map else one for one in function.params]
    positions = {variable.name: position for position, variable in enumerate(named)}
    calls = host_calls(lowered.host_mod)
    found: Json = dict(positions)
    for call in calls:
        if call[0] == "__tvm_tensormap_create_tiled":
            found[call[1].name] = tensor_map(call, positions, arguments, kernel)
    launches = [call[1 : 1 + len(device.params)] for call in calls if call[0] == symbol.name_hint]
    if len(launches) != 1 or any(getattr(one, "name", None) not in found for one in launches[0]):
        raise kernel.refuse("its host code computes an argument, or launches twice", "unsupported")
    extents = {name: int(size) for name, size in attributes["thread_extent"].items()}
    return {
        "grid": [extents.get(f"blockIdx.{axis}", 1) for axis in "xyz"],
        "block": [extents.get(f"threadIdx.{axis}", 1) for axis in "xyz"],
        "cluster": [*map(int, attributes.get("cluster_dims", [])), 1, 1, 1][:3],
        "shared_bytes": int(attributes.get("dyn_shared_memory_buf", 0)),
        "slots": [found[one.name] for one in launches[0]],
    }


def build(factory: FunctionType, settings: Json, question: Json, scratch: Path) -> Json:
    arguments = [argument_of(one) for one in question["arguments"]]
    names = inspect.signature(factory).parameters
    kernel = Kernel(factory, names.keys() - {"TYPES"})
    types = {"TYPES": [type_of(one) for one in arguments]} if "TYPES" in names else {}
    function = factory(**types, **kernel.constants(question["constants"], dtype_named))
    if not isinstance(function, tvm.tirx.PrimFunc):
        raise kernel.refuse(f"{factory.__name__} must take the plan's constants, and return a @T.prim_func")
    check_parameters(function, arguments, kernel)

    settings |= {
        PASS_OPTIONS[name]: value for name, value in compiler_options(question, PASS_OPTIONS).items()
    }
    arch = question["arch"]
    target = tvm.target.Target({"kind": "cuda", "arch": with_features(arch)})
    with tvm.transform.PassContext(opt_level=3, config=settings), target:
        lowered = tilelang.lower(function, target=target)
    launch = launch_of(function, lowered, arguments, kernel)
    flags = PASS_OPTIONS["device_compile_flags"]
    keeping = {flags: [*settings.get(flags, []), "--keep", f"--keep-dir={scratch}"]}
    cubin = tilelang_callback_cuda_compile(lowered.kernel_source, target, settings | keeping)
    return launch | {
        "cubin": bytes(cubin).hex(),
        "ptx": "".join(file.read_text() for file in scratch.glob("*.ptx")),
    }


def compile_kernel(question: Json) -> Json:
    with scratch_folder() as scratch, port_module(question) as module:
        settings: Json = {}
        if isinstance(jitted := vars(module).get(question["kernel"]), JITImpl):
            settings = {
                getattr(key, "value", key): value for key, value in (jitted.pass_configs or {}).items()
            }
            settings[PASS_OPTIONS["device_compile_flags"]] = list(jitted.compile_flags or [])
            vars(module)[question["kernel"]] = jitted.func.orig_func
        factory = find_kernel(module, question["kernel"], FunctionType, "no decorator or @tilelang.jit")
        with refusing(lambda error: located(error, question["file"])):
            return build(factory, settings, question, scratch)
