from typing import Any

import torch

from .operands import Table, ints

aten = torch.ops.aten


def steps(stride: Any) -> list[int]:
    return [] if stride is None else ints(stride)


def max_pool(
    self: Any,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> Any:
    return aten.max_pool2d_with_indices(
        self, ints(kernel_size), steps(stride), ints(padding), ints(dilation), ceil_mode
    )


def average_pool(
    self: Any,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Any:
    window = ints(kernel_size), steps(stride), ints(padding)
    return aten.avg_pool2d(self, *window, ceil_mode, count_include_pad, divisor_override)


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
    "max_pool2d_with_indices": max_pool,
    "avg_pool2d": average_pool,
    "avg_pool2d_backward": average_pool_backward,
    "convolution": convolution,
    "upsample_nearest2d": lambda self, output_size=None, scale_factors=None: torch.nn.functional.interpolate(
        self, output_size, scale_factors, mode="nearest"
    ),
    "pixel_shuffle": lambda self, upscale_factor: torch.pixel_shuffle(self, upscale_factor),
}
