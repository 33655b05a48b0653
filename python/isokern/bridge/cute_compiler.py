"""Compiles a CuTe DSL function with no GPU.

Its host code makes the kernel's parameters, tensor maps among them. So that code is run, with made-up
addresses and a stand-in for CUDA's launch, and the parameters are kept byte for byte.
"""

import ctypes
import inspect
import math
import os
import re
from types import FunctionType
from typing import Any

os.environ["CUTE_DSL_NO_CACHE"] = "1"

import cutlass
import cutlass.cute as cute
from cutlass._mlir.execution_engine import ExecutionEngine

from . import slots
from .arguments import BUFFER_ALIGNMENT, Buffer, Kernel, Scalar, compiler_options, find_kernel, with_features
from .failures import located, one_line, refusing
from .folders import scratch_folder
from .port_module import port_module
from .values import Json

DTYPE_NAMES = {
    **{"f64": "Float64", "f32": "Float32", "f16": "Float16", "bf16": "BFloat16", "bool": "Uint8"},
    **{"i64": "Int64", "i32": "Int32", "i16": "Int16", "i8": "Int8", "u8": "Uint8"},
    **{"f8e4m3": "Float8E4M3FN", "f8e5m2": "Float8E5M2", "f8e8m0": "Uint8", "f4e2m1": "Uint8"},
}
# Values of cudaLaunchAttributeID. A launch with one of the last two set needs CuTe's own launcher.
CLUSTER = 4
UNSUPPORTED = {2: "a cooperative launch", 6: "a programmatic dependent launch"}
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
SPACING = 1 << 44  # Between the made-up addresses: more than any buffer's size.


class Attribute(ctypes.Structure):
    _fields_ = (("id", ctypes.c_int), ("padding", ctypes.c_int), ("value", ctypes.c_uint * 16))


class Configuration(ctypes.Structure):
    """A cudaLaunchConfig_t."""

    _fields_ = (
        ("grid", ctypes.c_uint * 3),
        ("block", ctypes.c_uint * 3),
        ("shared_bytes", ctypes.c_size_t),
        ("stream", ctypes.c_void_p),
        ("attributes", ctypes.POINTER(Attribute)),
        ("count", ctypes.c_uint),
    )


LAUNCH = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.POINTER(Configuration), ctypes.c_void_p, ctypes.POINTER(ctypes.c_void_p)
)
REFUSAL = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 1)


def dtype_named(name: str) -> Any:
    return getattr(cutlass, DTYPE_NAMES[name])


def stand_in(argument: Buffer | Scalar) -> Any:
    dtype = dtype_named(argument.dtype)
    if isinstance(argument, Scalar):
        return dtype(argument.value)
    alignment = math.gcd(argument.address(), BUFFER_ALIGNMENT)
    return cute.runtime.make_fake_tensor(
        dtype, tuple(argument.shape), tuple(argument.strides), assumed_align=alignment
    )


def parameter_sizes(ptx: str) -> list[int]:
    declared = re.findall(r"\.param (?:\.align \d+ )?\.[a-z](\d+) [^\[,)]+(?:\[(\d+)\])?", entry_of(ptx))
    return [int(bits) // 8 * int(count or 1) for bits, count in declared]


def entry_of(ptx: str) -> str:
    return ptx.partition(".entry ")[2].partition(")")[0]


class HostCode:
    def __init__(self, compiled: Any, arguments: list[Buffer | Scalar]) -> None:
        self.name, self.arguments = compiled.function_name, arguments
        self.sizes = parameter_sizes(compiled.__ptx__)
        self.launches: list[Json] = []
        self.callback = LAUNCH(self.note)
        self.engine = ExecutionEngine(compiled.ir_module, opt_level=0)
        for function in re.findall(r"llvm\.func @(_cu\w+)\(", str(compiled.ir_module)):
            stand_in = self.callback if function == "_cudaLaunchKernelEx" else REFUSAL
            self.engine.raw_register_runtime(function, ctypes.cast(stand_in, ctypes.c_void_p))

    def note(self, pointer: Any, kernel: int, parameters: Any) -> int:
        given = pointer.contents
        attributes = {one.id: list(one.value[:3]) for one in given.attributes[: given.count]}
        launch = {"grid": list(given.grid), "block": list(given.block), "shared_bytes": given.shared_bytes}
        contents = [ctypes.string_at(parameters[i], size) for i, size in enumerate(self.sizes)]
        self.launches.append(launch | {"attributes": attributes, "parameters": contents})
        return 0

    def run(self, first_address: int) -> list[Json]:
        """With the buffer of argument i at `first_address + i * SPACING`."""
        values = [
            slots.scalar_bytes(one.dtype, one.value)
            if isinstance(one, Scalar)
            else slots.scalar_bytes("i64", first_address + i * SPACING + one.address() % BUFFER_ALIGNMENT)
            for i, one in enumerate(self.arguments)
        ]
        code = ctypes.c_int()
        self.launches = []
        self.engine.invoke(self.name, *map(ctypes.create_string_buffer, values), ctypes.pointer(code))
        return self.launches if code.value == 0 else []

    def slot_of(self, contents: bytes, moved: bytes, first: int, shift: int) -> Json:
        """An address is a word that has moved with the buffers."""
        places, kept = [], bytearray(contents)
        for position in range(0, len(contents) - slots.POINTER_BYTES + 1, slots.POINTER_BYTES):
            word = slice(position, position + slots.POINTER_BYTES)
            address, other = (int.from_bytes(one[word], "little") for one in (contents, moved))
            if other - address == shift:
                index, offset = divmod(address - first + SPACING // 2, SPACING)
                buffer: Any = self.arguments[index]
                places.append(
                    slots.place(position, index, offset - SPACING // 2 - buffer.address() % BUFFER_ALIGNMENT)
                )
                kept[word] = bytes(slots.POINTER_BYTES)
        return slots.with_addresses(bytes(kept), places)


def launch_of(compiled: Any, arguments: list[Buffer | Scalar], kernel: Kernel) -> Json:
    first, shift = SPACING, SPACING // 4 + BUFFER_ALIGNMENT
    if compiled.__ptx__.count(".entry ") != 1:
        raise kernel.refuse("it must launch one kernel; give each its own function and plan line")
    host = HostCode(compiled, arguments)
    launches, moved = host.run(first), host.run(first + shift)
    if len(launches) != 1:
        raise kernel.refuse(
            "its host code must make one launch, and ask nothing of the device", "unsupported"
        )
    launch = launches[0]
    attributes, parameters = launch.pop("attributes"), launch.pop("parameters")
    for name, need in UNSUPPORTED.items():
        if attributes.get(name, [0])[0]:
            raise kernel.refuse(f"it needs {need}; host it with compiler(torch)", "unsupported")
    found = [
        host.slot_of(*pair, first, shift) for pair in zip(parameters, moved[0]["parameters"], strict=True)
    ]
    return launch | {"cluster": attributes.get(CLUSTER, [1, 1, 1]), "slots": found}


def explain(error: Exception, file: str) -> str:
    plain = COLOUR.sub("", str(error))
    line = re.search(rf'{re.escape(file)}"?:(\d+)', plain)
    return f"{file}:{line[1]}: {one_line(plain)}" if line else COLOUR.sub("", located(error, file))


def compile_kernel(question: Json) -> Json:
    with scratch_folder() as scratch, port_module(question) as module:
        function = find_kernel(module, question["kernel"], FunctionType, "@cute.jit")
        parameters = inspect.signature(function, eval_str=True).parameters
        constants = [name for name, one in parameters.items() if "Constexpr" in str(one.annotation)]
        kernel = Kernel(inspect.unwrap(function), constants)
        arguments = kernel.arguments(question["arguments"])
        named = {name: stand_in(argument) for name, argument in arguments.items()}
        named |= kernel.constants(question["constants"], dtype_named)
        arch = with_features(question["arch"])
        options = [f"--gpu-arch {arch} --keep-cubin --keep-ptx --dump-dir {scratch}"]
        for name, value in compiler_options(question, ["opt_level", "ptxas_options"]).items():
            options.append(f"--{name.replace('_', '-')} '{value}'")
        with refusing(lambda error: explain(error, question["file"])):
            compiled = cute.compile(
                function, *(named[name] for name in parameters), options=" ".join(options)
            )
            launch = launch_of(compiled, list(arguments.values()), kernel)
            # Its PTX may be of a later release than the toolkit's ptxas, so its own cubin is taken.
            return launch | {"cubin": compiled.__cubin__.hex(), "ptx": compiled.__ptx__.rstrip("\0")}
