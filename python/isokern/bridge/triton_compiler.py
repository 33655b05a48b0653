"""Compiles a Triton kernel with no GPU, by the steps that its launcher takes before a first launch."""

import contextlib
import dataclasses
import linecache
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest import mock

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.compiler import CUDAOptions
from triton.compiler import CompilationError, make_backend
from triton.runtime.jit import JITFunction, create_function_from_signature
from triton.tools.tensor_descriptor import TensorDescriptor

from . import slots
from .arguments import Buffer, Kernel, Scalar, arch_number, compiler_options, find_kernel
from .failures import causes, located, one_line, refusing, summary
from .folders import scratch_folder
from .port_module import port_module
from .values import DTYPES, Json

WARP_SIZE = 32
TENSOR_MEMORY_COLUMNS = 512
IR_MARK = "// ir: "  # Triton's IR travels with the PTX, as comments at its end.
NULL_POINTER = bytes(8).hex()
SCALAR_TYPES = {"i32": "i32", "i64": "i64", "f32": "fp32", "f64": "fp64"}
OWN_NAMES = {
    "bool": "int1",
    "f8e4m3": "float8e4nv",
    "f8e5m2": "float8e5",
    "f8e8m0": "uint8",
    "f4e2m1": "uint8",
}

# What only Triton's own launcher can give a kernel.
UNSUPPORTED = {
    "profile_scratch_size": "a profiler's scratch memory",
    "launch_cooperative_grid": "a cooperative launch",
    "launch_pdl": "a programmatic dependent launch",
}


def dtype_named(name: str) -> Any:
    return getattr(tl, OWN_NAMES.get(name, DTYPES[name].name))


def triton_descriptor(tensor: Any, buffer: Buffer) -> Any:
    return TensorDescriptor(tensor, buffer.shape, buffer.strides, buffer.box)


class Dialect(NamedTuple):
    """What differs between Triton and Gluon."""

    decorator: str
    source: Any
    descriptor: Callable[[Any, Buffer], Any]


def dialect_of(jitted: JITFunction) -> Dialect:
    if jitted.is_gluon():
        from .gluon_compiler import GLUON

        return GLUON
    return TRITON


TRITON = Dialect("@triton.jit", triton.compiler.ASTSource, triton_descriptor)


def stand_in(argument: Buffer | Scalar, dialect: Dialect) -> Any:
    if isinstance(argument, Scalar):
        return argument.value
    tensor = SimpleNamespace(dtype=dtype_named(argument.dtype), data_ptr=argument.address)
    return dialect.descriptor(tensor, argument) if argument.box else tensor


def specialise(jitted: JITFunction, kernel: Kernel, question: Json, backend: Any) -> tuple[Any, Any]:
    """The kernel with its launcher's hints (alignment, divisibility, integers that are 1), and options."""
    arguments = kernel.arguments(question["arguments"])
    named = {name: stand_in(argument, dialect_of(jitted)) for name, argument in arguments.items()}
    named |= kernel.constants(question["constants"], dtype_named)
    bound, hints, _ = create_function_from_signature(jitted.signature, jitted.params, backend)(**named)

    # The launcher takes a scalar's type from its value. A plan states it, and passes just those bytes.
    for parameter in jitted.params:
        scalar, (found, hint) = arguments.get(parameter.name), hints[parameter.num]
        if not isinstance(scalar, Scalar) or found == "constexpr":
            continue
        if parameter.annotation_type and found != SCALAR_TYPES[scalar.dtype]:
            raise kernel.refuse(f"launch gives an {scalar.dtype} for {parameter.name}, which is {found}")
        hints[parameter.num] = (SCALAR_TYPES[scalar.dtype], hint)

    given = {"debug": jitted.debug or triton.knobs.runtime.debug}
    given |= compiler_options(question, [field.name for field in dataclasses.fields(CUDAOptions)])
    options, signature, constants, attributes = jitted._pack_args(backend, given, bound, hints, given)
    return dialect_of(jitted).source(jitted, signature, constants, attributes), options


def explain(error: Exception, file: str) -> str:
    """Triton counts lines from the start of each function, and wraps an error once for each caller."""
    chain = list(causes(error))
    innermost = chain[-1]
    stated = innermost.error_message if isinstance(innermost, CompilationError) else None
    source = "".join(linecache.getlines(file))
    for link in reversed(chain):
        if isinstance(link, CompilationError) and link.src and link.src in source:
            line = source[: source.index(link.src)].count("\n") + getattr(link.node, "lineno", 1)
            return f"{file}:{line}: {one_line(stated) if stated else summary(innermost)}"
    return located(error, file)


def slots_of(arguments: dict[str, Buffer | Scalar], source: Any, metadata: Any) -> list[Any]:
    """What each of the cubin's parameters is given. The last two point to scratch memory."""
    descriptors = iter(metadata.tensordesc_meta or [])
    found: list[Any] = []
    for i, (name, argument) in enumerate(arguments.items()):
        if isinstance(argument, Buffer) and argument.box:
            chosen = next(descriptors)
            found.append(
                slots.tensor_map(i, argument.shape, argument.strides, chosen["block_size"], chosen["swizzle"])
            )
            found += [slots.scalar_bytes("i32", size).hex() for size in argument.shape]
            found += [slots.scalar_bytes("i64", stride).hex() for stride in argument.strides]
        elif source.signature[name] != "constexpr":  # An integer that is 1 has become a constant.
            found.append(i)
    # A kernel that makes descriptors on the device keeps them in the first.
    scratch = slots.scratch(metadata.global_scratch_size) if metadata.global_scratch_size else NULL_POINTER
    return [*found, scratch, NULL_POINTER]


def build(jitted: JITFunction, kernel: Kernel, question: Json) -> Json:
    target = GPUTarget("cuda", arch_number(question["arch"]), WARP_SIZE)
    source, options = specialise(jitted, kernel, question, make_backend(target))
    compiled = triton.compile(source, target=target, options=vars(options))
    metadata = compiled.metadata
    for name, need in UNSUPPORTED.items():
        if getattr(metadata, name):
            raise kernel.refuse(f"{metadata.name} needs {need}; host it with compiler(torch)", "unsupported")
    if (columns := getattr(metadata, "tmem_size", None) or 0) > TENSOR_MEMORY_COLUMNS:
        need = f"{columns} columns of tensor memory, and a block has {TENSOR_MEMORY_COLUMNS}"
        raise kernel.refuse(f"{metadata.name} needs {need}", "unsupported")
    return {
        "cubin": compiled.asm["cubin"].hex(),
        "ptx": compiled.asm["ptx"]
        + "".join(f"\n{IR_MARK}{line}" for line in compiled.asm["ttgir"].splitlines()),
        "block": [WARP_SIZE * metadata.num_warps, 1, 1],
        "cluster": [metadata.num_ctas, 1, 1],
        "shared_bytes": metadata.shared,
        "slots": slots_of(kernel.arguments(question["arguments"]), source, metadata),
    }


def kernel_of(jitted: JITFunction) -> Kernel:
    return Kernel(jitted.fn, [parameter.name for parameter in jitted.params if parameter.is_constexpr])


@contextlib.contextmanager
def own_knobs() -> Iterator[Path]:
    """What one port sets must not reach the next that this process compiles."""
    with contextlib.ExitStack() as undo:
        undo.enter_context(mock.patch.dict(os.environ))
        for group in vars(triton.knobs).values():
            if isinstance(group, triton.knobs.base_knobs):
                undo.enter_context(group.scope())
        scratch = undo.enter_context(scratch_folder())
        triton.knobs.cache.dir = str(scratch)  # Its own cache would mistake a rebuilt ptxas for the old one.
        yield scratch


def compile_kernel(question: Json, dialect: Dialect = TRITON) -> Json:
    with own_knobs(), port_module(question) as module:
        jitted = find_kernel(module, question["kernel"], JITFunction, dialect.decorator)
        if dialect is not TRITON and dialect_of(jitted) is TRITON:
            raise kernel_of(jitted).refuse(f"{question['kernel']} needs {dialect.decorator}")
        with refusing(lambda error: explain(error, question["file"])):
            return build(jitted, kernel_of(jitted), question)
