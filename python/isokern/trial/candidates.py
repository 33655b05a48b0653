"""A callable as a PyTorch port. `Packed` writes it in the user's interpreter, and `load` runs in the worker.

Each tensor that it refers to is either a Place among the pattern's inputs, or is carried along as it is.
"""

import hashlib
import io
import linecache
import operator
import os
import pickle
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import torch

from ..bridge.failures import Failure, causes, lines_in, located, summary
from ..bridge.pytorch.imports import look_in
from ..bridge.pytorch.modules import weights_of
from ..bridge.pytorch.regions.samples import has_values
from ..bridge.pytorch.regions.tracing import returned_tensors
from ..bridge.pytorch.tensors import span_bytes
from ..installation import Error
from .pickling import dump

if TYPE_CHECKING:
    from .points import Point

PORT = """#@ compiler(torch)
# A callable whose code has the hash {digest}.
from isokern.trial.candidates import load

run = load(__file__)
"""


class Place(NamedTuple):
    """A view of an input's storage."""

    name: str
    dtype: torch.dtype
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @staticmethod
    def of(name: str, tensor: torch.Tensor) -> "Place":
        return Place(name, tensor.dtype, tensor.storage_offset(), tuple(tensor.shape), tensor.stride())

    def among(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        given = inputs[self.name]
        empty = torch.empty(0, dtype=self.dtype, device=given.device)
        return empty.set_(given.untyped_storage(), self.offset, self.shape, self.strides)


def lies_in(view: torch.Tensor, whole: torch.Tensor) -> bool:
    if not (has_values(view) and has_values(whole)) or view.device != whole.device:
        return False
    if view.untyped_storage().data_ptr() != whole.untyped_storage().data_ptr():
        return False
    start = view.data_ptr() - whole.data_ptr()
    is_within = whole.nbytes == span_bytes(whole) and 0 <= start <= whole.nbytes - span_bytes(view)
    return is_within or Place.of("", view) == Place.of("", whole)


def is_copy_of(copy: torch.Tensor, original: torch.Tensor) -> bool:
    alike = all(getattr(copy, name) == getattr(original, name) for name in ("dtype", "shape", "device"))
    return alike and copy.stride() == original.stride() and has_values(copy) and torch.equal(copy, original)


class Packed:
    def __init__(self, name: str, candidate: Any, points: list["Point"]) -> None:
        self.keys = {id(tensor): key for key, tensor in weights_of(candidate).items()}
        self.carried: list[torch.Tensor] = []
        try:
            code = dump(candidate, lambda tensor: tuple(tensor.shape))
            self.calls = {point.name: self.pack_call(candidate, point) for point in points}
        except (pickle.PicklingError, TypeError, AttributeError, RuntimeError) as error:
            advice = "make or import that inside the callable"
            raise Error(f"{name} cannot be copied to isokern's worker: {summary(error)}; {advice}") from error
        self.digest = hashlib.sha256(code.data).hexdigest()
        self.sources = {file: linecache.getlines(file) for file in code.files}

    def pack_call(self, candidate: Any, point: "Point") -> tuple[bytes, list[str]]:
        call = (candidate, point.call.args, point.call.kwargs)
        packed = dump(call, lambda tensor: self.place_of(tensor, point) or self.carry(tensor))
        return packed.data, point.whole.updated

    def place_of(self, tensor: torch.Tensor, point: "Point") -> Place | None:
        for is_found in (operator.is_, lies_in):
            if name := next((name for name, given in point.tensors.items() if is_found(tensor, given)), None):
                return Place.of(name, tensor)
        # A module's weight stands for the reference's if it is a copy of the namesake, or of just one.
        namesake = point.keys.get(self.keys.get(id(tensor), ""))
        for names in (
            [namesake] if namesake else [],
            point.parameters if isinstance(tensor, torch.nn.Parameter) else [],
        ):
            originals = [name for name in names if is_copy_of(tensor, point.tensors[name])]
            if len(originals) == 1:
                return Place.of(originals[0], point.tensors[originals[0]])
        return None

    def carry(self, tensor: torch.Tensor) -> int:
        if not any(other is tensor for other in self.carried):
            self.carried.append(tensor)
        return next(number for number, other in enumerate(self.carried) if other is tensor)

    def write(self, port: Path) -> Path:
        folders = [os.path.abspath(folder) for folder in sys.path]
        carried = [tensor.detach() for tensor in self.carried]
        contents = {"calls": self.calls, "carried": carried, "sources": self.sources, "folders": folders}
        torch.save(contents, port.with_suffix(".pt"))
        port.write_text(PORT.format(digest=self.digest))
        return port


class Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, inputs: dict[str, torch.Tensor], carried: list[torch.Tensor]) -> None:
        super().__init__(io.BytesIO(data))
        self.inputs, self.carried = inputs, carried

    def persistent_load(self, tensor: Place | int) -> torch.Tensor:
        return tensor.among(self.inputs) if isinstance(tensor, Place) else self.carried[tensor]


def failure_of(error: Exception, files: list[str], device: torch.device) -> Failure:
    """With a line of the user's own, and not of the port that was written for it."""
    if device.type == "cpu" and "active drivers" in str(error):
        way_out = "TRITON_INTERPRET=1, set before Triton is imported, runs it on the CPU"
        return Failure("unsupported", f"a Triton kernel needs its examples on a GPU; {way_out}")
    file = next((file for file in reversed(files) if lines_in(error, file)), None)
    if any(type(cause).__name__ == "CompilationError" for cause in causes(error)) and file:
        from ..bridge.triton_compiler import explain

        return Failure("compile_error", explain(error, file))
    return Failure("crashed", located(error, file) if file else summary(error))


class Unpacked:
    """The port's `run`. It is unpickled on the first run, which is the first to know where the inputs lie."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.files: list[str] = []
        self.call: Any = None

    def unpack(self, point: str, inputs: dict[str, torch.Tensor], device: torch.device) -> None:
        contents = torch.load(self.file, map_location=device, weights_only=False)
        look_in(contents["folders"])
        self.files = list(contents["sources"])
        for file, lines in contents["sources"].items():
            linecache.cache[file] = (0, None, lines, file)  # With no date, it is never read again from disk.
        data, self.updated = contents["calls"][point]
        self.call = Unpickler(data, inputs, contents["carried"]).load()

    def __call__(self, POINT: str, **inputs: torch.Tensor) -> list[torch.Tensor]:
        device = next(iter(inputs.values())).device
        try:
            if self.call is None:
                self.unpack(POINT, inputs, device)
            candidate, args, kwargs = self.call
            returned = candidate(*map(alias, args), **{key: alias(value) for key, value in kwargs.items()})
        except Exception as error:
            raise failure_of(error, self.files, device) from error
        return [inputs[name] for name in self.updated] or returned_tensors(returned)


def alias(value: Any) -> Any:
    return value.detach() if isinstance(value, torch.Tensor) else value


def load(port: str) -> Unpacked:
    return Unpacked(Path(port).with_suffix(".pt"))
