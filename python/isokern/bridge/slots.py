"""The parameters of a compiled kernel that are no plain arguments of the plan."""

import struct
from collections.abc import Sequence

from .values import Json

POINTER_BYTES = 8
TENSOR_MAP_BYTES = 128
SWIZZLE_BYTES = (0, 32, 64, 128)  # By the value of a CUtensorMapSwizzle.
SCALAR_FORMATS = {"i32": "i", "i64": "q", "f32": "f", "f64": "d"}


def scalar_bytes(dtype: str, value: float) -> bytes:
    return struct.pack(SCALAR_FORMATS[dtype], value)


def place(position: int, argument: int, offset_bytes: int = 0) -> Json:
    """At this position in a parameter's bytes goes an address within that argument of the plan."""
    return {"position": position, "argument": argument, "offset_bytes": offset_bytes}


def with_addresses(contents: bytes, places: list[Json]) -> Json:
    return {"bytes": contents.hex(), "places": places}


def pointer(argument: int, offset_bytes: int) -> Json:
    return with_addresses(bytes(POINTER_BYTES), [place(0, argument, offset_bytes)])


def tensor_map(
    argument: int, shape: Sequence[int], strides: Sequence[int], box: Sequence[int], swizzle: int
) -> Json:
    """Dimensions are outermost first, and strides count elements."""
    described = {"shape": shape, "strides": strides, "box": box, "swizzle_bytes": SWIZZLE_BYTES[swizzle]}
    return with_addresses(bytes(TENSOR_MAP_BYTES), [place(0, argument) | described])


def scratch(bytes_per_block: int) -> Json:
    return {"scratch_bytes": bytes_per_block}
