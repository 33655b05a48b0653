"""Pixels of a batch of channels-last images, for the cuTile ports. triton_windows.py is its twin.

A tile has a row for each piece of an image, and a run of channels along it.
"""

from typing import Annotated

import cuda.tile as ct

Images = Annotated[
    ct.Array, ct.ArrayAnnotation(static_shape_dims=(0, 1, 2, 3), static_stride_dims=(0, 1, 2, 3))
]


def split(pieces, down, across):
    """The image, row and column of each piece, where an image is cut into `down` x `across`."""
    # Unsigned, since a signed quotient is rounded down, at several instructions more.
    pieces = pieces.astype(ct.uint32)
    image, row, column = pieces // (down * across), pieces // across % down, pieces % across
    return image.astype(ct.int32), row.astype(ct.int32), column.astype(ct.int32)


def place(down, across, channels, count, width):
    """The same and the channels, for this block's `count` neighbouring packs of `width` channels."""
    packs = (ct.bid(0) * count + ct.arange(count, dtype=ct.int32)[:, None]).astype(ct.uint32)
    image, row, column = split(packs // (channels // width), down, across)
    first = (packs % (channels // width)).astype(ct.int32) * width
    return image, row, column, first + ct.arange(width, dtype=ct.int32)[None, :]


def load_pixels(images, at, padding=0.0):
    """In f32, from the indices `(image, row, column, channels)`."""
    return ct.gather(images, at, padding_value=padding).astype(ct.float32)


def store_pixels(images, at, tile):
    ct.scatter(images, at, tile.astype(images.dtype))
