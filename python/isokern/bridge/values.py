"""The values that messages carry."""

from collections.abc import Callable
from typing import Any, NamedTuple

Json = dict[str, Any]


class DType(NamedTuple):
    size: int  # in bytes
    name: str  # in PyTorch, and for most in Triton and cuTile too
    typestr: str  # in the CUDA array interface


DTYPES = {
    "f64": DType(8, "float64", "<f8"),
    "f32": DType(4, "float32", "<f4"),
    "f16": DType(2, "float16", "<f2"),
    "bf16": DType(2, "bfloat16", "<V2"),
    "i64": DType(8, "int64", "<i8"),
    "i32": DType(4, "int32", "<i4"),
    "i16": DType(2, "int16", "<i2"),
    "i8": DType(1, "int8", "|i1"),
    "u8": DType(1, "uint8", "|u1"),
    "bool": DType(1, "bool", "|b1"),
    "f8e4m3": DType(1, "float8_e4m3fn", "|u1"),
    "f8e5m2": DType(1, "float8_e5m2", "|u1"),
    "f8e8m0": DType(1, "float8_e8m0fnu", "|u1"),
    "f4e2m1": DType(1, "float4_e2m1fn_x2", "|u1"),  # A pair.
}


def decode(value: Any, dtype_named: Callable[[str], Any]) -> Any:
    """Undoes what JSON cannot say. Each compiler has its own objects for dtypes."""
    if isinstance(value, list):
        return [decode(item, dtype_named) for item in value]
    if isinstance(value, dict):
        return dtype_named(value["dtype"]) if "dtype" in value else float(value["float"])
    return value


def decode_all(bindings: Json, dtype_named: Callable[[str], Any]) -> Json:
    return {name: decode(value, dtype_named) for name, value in bindings.items()}
