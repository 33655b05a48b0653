"""Between isokern's layouts and PyTorch's tensors."""

from collections.abc import Callable

import torch

from ..failures import Failure
from ..values import DTYPES, Json
from . import fp4

TORCH_DTYPES = {name: getattr(torch, dtype.name) for name, dtype in DTYPES.items()}
DTYPE_NAMES = {dtype: name for name, dtype in TORCH_DTYPES.items()}


def borrow(address: int, size: int, device: torch.device) -> torch.UntypedStorage:
    """Memory that PyTorch may use, and will never free."""
    return torch._C._construct_storage_from_data_pointer(address, device, size)


def layout_of(view: Json) -> tuple[int, list[int], list[int]]:
    """The offset, the shape and the strides, which for f4e2m1 count pairs."""
    offset, shape, strides = view["offset"], view["shape"], view["strides"]
    if view["dtype"] != "f4e2m1":
        return offset, shape, strides
    paired = fp4.paired_dimension(shape, strides)
    return (
        offset // 2,
        [size // 2 if d == paired else size for d, size in enumerate(shape)],
        [1 if d == paired else stride // 2 for d, stride in enumerate(strides)],
    )


def singly(pairs: torch.Tensor, wanted: Json) -> Json:
    """Bytes that hold pairs of f4e2m1, as a layout of their elements."""
    paired = fp4.paired_dimension(wanted["shape"], wanted["strides"])
    if pairs.dim() != len(wanted["shape"]) or (pairs.stride(paired) != 1 and pairs.size(paired) > 1):
        raise Failure("wrong", f"{wanted['name']} must have its pairs side by side along dimension {paired}")
    return {
        "dtype": "f4e2m1",
        "shape": [2 * size if d == paired else size for d, size in enumerate(pairs.shape)],
        "strides": [1 if d == paired else 2 * stride for d, stride in enumerate(pairs.stride())],
    }


def input_tensors(series: Json, storage_of: Callable[[int], torch.UntypedStorage]) -> dict[str, torch.Tensor]:
    """Inputs in one buffer share one storage, which is how torch.compile learns that they may overlap."""
    storages = {buffer: storage_of(buffer) for buffer in {view["buffer"] for view in series["inputs"]}}
    tensors = {}
    for view in series["inputs"]:
        storage = storages[view["buffer"]]
        empty = torch.empty(0, dtype=TORCH_DTYPES[view["dtype"]], device=storage.device)
        tensors[view["name"]] = empty.set_(storage, *layout_of(view))
    return tensors


def borrowed_inputs(series: Json, addresses: list[int], device: torch.device) -> dict[str, torch.Tensor]:
    sizes = series["buffer_bytes"]
    return input_tensors(series, lambda buffer: borrow(addresses[buffer], sizes[buffer], device))


def aliases(inputs: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """For a port, so that one which transposes or rebinds its input in place does not move ours."""
    return {name: tensor.detach() for name, tensor in inputs.items()}


def span_bytes(tensor: torch.Tensor) -> int:
    """From its first element to the end of its last."""
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return int((last + 1) * tensor.element_size()) if tensor.numel() else 0


def describe_output(wanted: Json, tensor: object, device: torch.device) -> Json:
    name = wanted["name"]
    if not isinstance(tensor, torch.Tensor):
        raise Failure("wrong", f"{name} is of type {type(tensor).__name__}, not a tensor")
    if tensor.device != device or tensor.layout != torch.strided:
        raise Failure(
            "wrong", f"{name} must be a dense tensor on {device}, but is {tensor.layout} on {tensor.device}"
        )
    if wanted["dtype"] == "f4e2m1" and tensor.dtype in (fp4.PAIRS, torch.uint8):
        return singly(tensor, wanted) | {"address": tensor.data_ptr()}
    return {
        "dtype": DTYPE_NAMES.get(tensor.dtype, str(tensor.dtype)),
        "shape": list(tensor.shape),
        "strides": list(tensor.stride()),
        "address": tensor.data_ptr(),
    }


def describe_outputs(
    series: Json, returned: list[object], inputs: dict[str, torch.Tensor], device: torch.device
) -> list[Json]:
    # An input that the pattern updates is judged where it lies, whatever was returned under its name.
    outputs = dict(zip(series["returned"], returned, strict=True)) | inputs
    return [describe_output(view, outputs[view["name"]], device) for view in series["outputs"]]
