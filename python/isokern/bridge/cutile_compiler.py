"""Compiles a cuTile kernel with no GPU, for the signature that its launcher would derive."""

import ctypes
import dataclasses
import functools
import io
import os
import re
import subprocess
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

from .arguments import Buffer, Kernel, Scalar, compiler_options, find_kernel
from .failures import Failure, located, one_line
from .folders import scratch_folder
from .installations import find_tileiras
from .port_module import port_module
from .values import DTYPES, Json

CUDA_SUCCESS = 0
CUDA_ERROR_NOT_SUPPORTED = 801
LEAST_DRIVER_VERSION = 13000
# cuTile has f8e8m0 only from sm_100 on.
OWN_NAMES = {"f8e8m0": "uint8", "bool": "bool_", "f4e2m1": "uint8"}


def absent_driver() -> ModuleType:
    """cuTile derives a signature from layouts alone, but loads the driver first. This one only starts."""

    def report_version(version: Any) -> int:
        version[0] = LEAST_DRIVER_VERSION
        return CUDA_SUCCESS

    functions = {
        b"cuInit": ctypes.CFUNCTYPE(ctypes.c_int)(lambda: CUDA_SUCCESS),
        b"cuDriverGetVersion": ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_int))(report_version),
    }
    refusal = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: CUDA_ERROR_NOT_SUPPORTED)

    def look_up(name: bytes, address: Any) -> int:
        address[0] = ctypes.cast(functions.get(name, refusal), ctypes.c_void_p).value
        return CUDA_SUCCESS

    getter = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.POINTER(ctypes.c_void_p))(look_up)
    module = ModuleType("cuda.tile._load_libcuda")
    vars(module).update(getter=getter, cuGetProcAddress_v2_ptrptr=ctypes.addressof(getter))
    return module


def import_cutile() -> Any:
    """With the tileiras that was hashed, and without cuTile's own cache, which knows it only by version."""
    tileiras = find_tileiras()
    os.environ["PATH"] = os.pathsep.join([str(tileiras.parent), *os.get_exec_path()])
    os.environ["CUDA_HOME"] = str(tileiras.parent.parent)
    os.environ["CUDA_TILE_CACHE_DIR"] = "off"
    sys.modules["cuda.tile._load_libcuda"] = absent_driver()
    with scratch_folder() as scratch:
        os.environ["CUDA_TILE_TEMP_DIR"] = str(scratch)
        import cuda.tile.compilation

    return cuda.tile


ct = import_cutile()


@functools.cache
def architectures() -> list[str]:
    """Those that this tileiras compiles for, which its help lists as the values of --gpu-name."""
    usage = subprocess.run([find_tileiras(), "--help"], capture_output=True, text=True, check=False).stdout
    return list(dict.fromkeys(re.findall(r"=(sm_\d+)", usage)))


def dtype_named(name: str) -> Any:
    return getattr(ct, OWN_NAMES.get(name, DTYPES[name].name))


def stand_in(argument: Buffer | Scalar) -> Any:
    if isinstance(argument, Scalar):
        return argument.value
    dtype = DTYPES[argument.dtype]
    interface = {
        "typestr": dtype.typestr,
        "shape": tuple(argument.shape),
        "strides": tuple(stride * dtype.size for stride in argument.strides),
        "data": (argument.address(), False),
    }
    return SimpleNamespace(__cuda_array_interface__=interface)


def slots_of(kernel: Kernel, arguments: dict[str, Buffer | Scalar], constraints: Json) -> list[int | str]:
    """An array is passed as its pointer, its shape and its strides."""
    slots: list[int | str] = []
    for index, (name, argument) in enumerate(arguments.items()):
        slots.append(index)
        constraint = constraints[name]
        if isinstance(argument, Buffer):
            width = constraint.index_dtype.bitwidth // 8
            slots += [size.to_bytes(width, "little").hex() for size in argument.shape + argument.strides]
        elif constraint.dtype != dtype_named(argument.dtype):
            rule = "a scalar is an i32 or an f32, or an i64 if it is annotated ct.ScalarInt64"
            raise kernel.refuse(
                f"launch gives an {argument.dtype} for {name}, which is {constraint.dtype}; {rule}"
            )
    return slots


def build(tile_kernel: Any, question: Json) -> Json:
    annotated = tile_kernel._annotated_function
    names = list(annotated.pysig.parameters)
    annotations = dict(zip(names, annotated.parameter_annotations, strict=True))
    kernel = Kernel(
        annotated.pyfunc, [name for name in names if getattr(annotations[name], "constant", False)]
    )
    known = [field.name for field in dataclasses.fields(tile_kernel._compiler_options)]
    tile_kernel = tile_kernel.replace_hints(**compiler_options(question, known))

    arguments = kernel.arguments(question["arguments"])
    named = {name: stand_in(argument) for name, argument in arguments.items()}
    named |= kernel.constants(question["constants"], dtype_named)
    convention = ct.compilation.CallingConvention.cutile_python_v2()
    signature = ct.compilation.KernelSignature.from_kernel_args(
        tile_kernel, [named[name] for name in names], convention, symbol=question["kernel"]
    )
    constraints = dict(zip(names, signature.parameters, strict=True))
    for name, argument in arguments.items():
        # The array interface has no word for a float of 8 bits, so those have come as bytes.
        if argument.dtype.startswith("f8"):
            object.__setattr__(constraints[name], "dtype", dtype_named(argument.dtype))
    slots = slots_of(kernel, arguments, constraints)

    cubin = io.BytesIO()
    ct.compilation.export_kernel(
        tile_kernel, [signature], cubin, gpu_code=question["arch"], output_format="cubin"
    )
    # The grid counts tile blocks. Their threads, cluster and shared memory the driver reads from the cubin.
    launch = {"block": [1, 1, 1], "cluster": [1, 1, 1], "shared_bytes": 0, "slots": slots}
    return {"cubin": cubin.getvalue().hex(), "ptx": "", **launch}


def explain(error: Exception, file: str) -> str:
    place = error.loc if isinstance(error, ct.TileError) else None
    while place is not None and place.filename != file:
        place = place.call_site
    return f"{file}:{place.line}: {one_line(vars(error)['message'])}" if place else located(error, file)


def compile_kernel(question: Json) -> Json:
    arch = question["arch"]
    if architectures() and arch not in architectures():
        raise Failure(
            "unsupported", f"cuTile compiles for {', '.join(architectures())}, and the device is {arch}"
        )
    with scratch_folder(), port_module(question) as module:
        tile_kernel = find_kernel(module, question["kernel"], ct.kernel, "@ct.kernel")
        try:
            return build(tile_kernel, question)
        except Failure:
            raise
        except Exception as error:
            # cuTile has one exception for all that it lacks, but names the architecture if that is the cause.
            lacking = isinstance(error, ct.TileUnsupportedFeatureError) and arch in str(error)
            raise Failure(
                "unsupported" if lacking else "compile_error", explain(error, question["file"])
            ) from error
