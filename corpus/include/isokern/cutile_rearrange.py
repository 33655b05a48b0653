"""Moves of elements, for the cuTile ports. triton_rearrange.py is its twin."""

import cuda.tile as ct


def fetch(array, index, shape):
    """A tile in its own dtype, without the detour through shared memory that TMA takes."""
    return ct.load(array, index, shape, padding_mode=ct.PaddingMode.ZERO, allow_tma=False)


def span(tile, size, width=1):
    """Where each pack of a vector's tile starts. Unsigned, since a signed `//` has to round down."""
    return (tile * size + ct.arange(size // width, dtype=ct.int32) * width).astype(ct.uint32)


def fetch_packs(vector, starts, width):
    """Aligned packs, end to end. Unlike Triton, cuTile would not find them in a gather of single elements."""
    packs = (starts // width).astype(ct.int32)[:, None]
    elements = packs * width + ct.arange(width, dtype=ct.int32)[None, :]
    inside = packs < vector.shape[0] // width
    return ct.gather(vector, elements, mask=inside, check_bounds=False).reshape((-1,))


def transpose_tile(x, y, rows, columns):
    """One tile of a batch of matrices, on a grid of [tiles of a matrix, matrices]."""
    down, across = ct.divmod(ct.bid(0), ct.cdiv(x.shape[2], columns))
    tile = fetch(x, (ct.bid(1), down, across), (1, rows, columns))
    ct.store(y, (ct.bid(1), across, down), ct.permute(tile, (0, 2, 1)), allow_tma=False)
