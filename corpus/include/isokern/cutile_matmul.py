"""Matrix products for the cuTile ports. triton_matmul.py is its twin."""

from typing import Annotated

import cuda.tile as ct

from isokern.cutile_tiles import LOG2E, Matrix, Vector, divide, load, load_row, store

BAND = 16
LINEAR = -2 * 0.7978845608028654 * LOG2E
CUBIC = 0.044715 * LINEAR

Stack = Annotated[ct.Array, ct.ArrayAnnotation(static_shape_dims=(0, 1, 2), static_stride_dims=(0, 1, 2))]


def place_of(tile, tiles_down, tiles_across):
    """Goes down each column of a band of tiles before it moves across, which keeps the operands in L2."""
    band, rest = ct.divmod(tile, BAND * tiles_across)
    across, down = ct.divmod(rest, ct.minimum(BAND, tiles_down - band * BAND))
    return band * BAND + down, across


def load_tile(matrix, index, shape):
    return ct.load(matrix, index, shape, padding_mode=ct.PaddingMode.ZERO)


def finish(sums, bias, across, epilogue):
    """`epilogue` is 0 for nothing, 1 for the bias, and 2 for the bias and GELU."""
    if epilogue > 0:
        sums += load_row(bias, across, sums.shape[1])
    if epilogue > 1:
        sums = divide(sums, 1 + ct.exp2(sums * (CUBIC * sums * sums + LINEAR), flush_to_zero=True))
    return sums


@ct.kernel
def linear(
    x: Matrix,
    w: Matrix,
    bias: Vector,
    y: Stack,
    K: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
    CHUNK: ct.Constant[int],
    EPILOGUE: ct.Constant[int],
):
    """x times the transpose of w. If K is split, y holds each part's sums, and add_parts finishes them."""
    down, across = place_of(ct.bid(0), ct.cdiv(x.shape[0], ROWS), ct.cdiv(w.shape[0], COLUMNS))
    part, steps = ct.bid(1), CHUNK // 64
    sums = ct.zeros((ROWS, COLUMNS), ct.float32)
    for step in range(part * steps, ct.minimum((part + 1) * steps, ct.cdiv(K, 64))):
        from_x, from_w = load_tile(x, (down, step), (ROWS, 64)), load_tile(w, (across, step), (COLUMNS, 64))
        sums = ct.mma(from_x, ct.transpose(from_w), sums)
    if CHUNK >= K:
        sums = finish(sums, bias, across, EPILOGUE)
    ct.store(y, (part, down, across), sums.astype(y.dtype)[None, :, :])


@ct.kernel
def add_parts(parts: Stack, bias: Vector, y: Matrix, PARTS: ct.Constant[int], EPILOGUE: ct.Constant[int]):
    """A block takes 4 x 128."""
    down, across = ct.bid(0), ct.bid(1)
    sums = ct.zeros((4, 128), ct.float32)
    for part in ct.static_iter(range(PARTS)):
        sums += load(parts, (part, down, across), (1, 4, 128)).reshape((4, 128))
    store(y, (down, across), finish(sums, bias, across, EPILOGUE))
