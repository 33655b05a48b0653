from functools import partial
from typing import Any

import torch
import torch._inductor.inductor_prims  # Registers the prims that are called below.

from .operands import Table, ints

aten, prims = torch.ops.aten, torch.ops.prims


def steps(stride: Any) -> list[int]:
    return [] if stride is None else ints(stride)


def max_pool(
    pool: Any,
    self: Any,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> Any:
    return pool(self, ints(kernel_size), steps(stride), ints(padding), ints(dilation), ceil_mode)


def offsets_to_indices(
    offsets: Any, kernel_size: Any, input_size: Any, stride: Any, padding: Any, dilation: Any
) -> Any:
    return prims._low_memory_max_pool_offsets_to_indices(
        offsets, kernel_size, input_size, stride, padding, dilation
    )


def average_pool(
    pool: Any,
    self: Any,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Any:
    window = ints(kernel_size), steps(stride), ints(padding)
    return pool(self, *window, ceil_mode, count_include_pad, divisor_override)


def average_pool_backward(
    grad_output: Any,
    self: Any,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None,
) -> Any:
    window = ints(kernel_size), steps(stride), ints(padding)
    return aten.avg_pool2d_backward(
        grad_output, self, *window, ceil_mode, count_include_pad, divisor_override
    )


def convolution(
    input: Any,
    weight: Any,
    bias: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    transposed: bool,
    output_padding: Any,
    groups: int,
) -> Any:
    window = ints(stride), ints(padding), ints(dilation)
    return torch.convolution(input, weight, bias, *window, transposed, ints(output_padding), groups)


WINDOWS: Table = {
    "max_pool2d_with_indices": partial(max_pool, aten.max_pool2d_with_indices),
    "max_pool3d_with_indices": partial(max_pool, aten.max_pool3d_with_indices),
    "_low_memory_max_pool_with_offsets": lambda self, kernel_size, stride, padding, dilation, ceil_mode: (
        prims._low_memory_max_pool_with_offsets(self, kernel_size, stride, padding, dilation, ceil_mode)
    ),
    "_low_memory_max_pool_offsets_to_indices": offsets_to_indices,
    "_adaptive_avg_pool2d": lambda self, output_size: aten._adaptive_avg_pool2d(self, output_size),
    "_adaptive_avg_pool3d": lambda self, output_size: aten._adaptive_avg_pool3d(self, output_size),
    "avg_pool2d": partial(average_pool, aten.avg_pool2d),
    "avg_pool3d": partial(average_pool, aten.avg_pool3d),
    "avg_pool2d_backward": average_pool_backward,
    "convolution": convolution,
    "upsample_nearest2d": lambda self, output_size=None, scale_factors=None: torch.nn.functional.interpolate(
        self, output_size, scale_factors, mode="nearest"
    ),
    "pixel_shuffle": lambda self, upscale_factor: torch.pixel_shuffle(self, upscale_factor),
}
