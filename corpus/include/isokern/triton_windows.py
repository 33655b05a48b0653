"""Pixels of a batch of channels-last images, for the Triton ports. cutile_windows.py is its twin.

A tile has a row for each piece of an image, and a run of channels along it.
"""

import triton
import triton.language as tl


@triton.jit
def split(pieces, DOWN: tl.constexpr, ACROSS: tl.constexpr):
    """The image, row and column of each piece, where an image is cut into DOWN x ACROSS."""
    return pieces // (DOWN * ACROSS), pieces // ACROSS % DOWN, pieces % ACROSS


@triton.jit
def place(
    DOWN: tl.constexpr, ACROSS: tl.constexpr, C: tl.constexpr, PACKS: tl.constexpr, WIDTH: tl.constexpr
):
    """The same and the channels, for this block's PACKS neighbouring packs of WIDTH channels."""
    packs = tl.program_id(0) * PACKS + tl.arange(0, PACKS)[:, None]
    image, down, across = split(packs // (C // WIDTH), DOWN, ACROSS)
    return image, down, across, packs % (C // WIDTH) * WIDTH + tl.arange(0, WIDTH)[None, :]


@triton.jit
def locate_pixels(at, N: tl.constexpr, H: tl.constexpr, W: tl.constexpr, C: tl.constexpr):
    image, row, column, channels = at
    inside = (image < N) & (row >= 0) & (row < H) & (column >= 0) & (column < W) & (channels < C)
    if N * H * W * C >= 2**31:
        image = image.to(tl.int64)
    return ((image * H + row) * W + column) * C + channels, inside


@triton.jit
def load_pixels(images, at, N: tl.constexpr, H: tl.constexpr, W: tl.constexpr, C: tl.constexpr, padding=0.0):
    """In f32, from the indices `(image, row, column, channels)`."""
    offsets, inside = locate_pixels(at, N, H, W, C)
    return tl.load(images + offsets, inside, padding).to(tl.float32)


@triton.jit
def store_pixels(images, at, tile, N: tl.constexpr, H: tl.constexpr, W: tl.constexpr, C: tl.constexpr):
    offsets, inside = locate_pixels(at, N, H, W, C)
    tl.store(images + offsets, tile, inside)
