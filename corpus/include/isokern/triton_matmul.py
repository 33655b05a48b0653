"""Matrix products for the Triton ports. cutile_matmul.py is its twin."""

import triton
import triton.language as tl

from isokern.triton_tiles import LOG2E, load_row, locate

BAND = tl.constexpr(16)
LINEAR = tl.constexpr(-2 * 0.7978845608028654 * LOG2E)
CUBIC = tl.constexpr(0.044715 * LINEAR)


@triton.jit
def place_of(tile, DOWN: tl.constexpr, ACROSS: tl.constexpr):
    """Goes down each column of a band of tiles before it moves across, which keeps the operands in L2."""
    top, rest = tile // (BAND * ACROSS) * BAND, tile % (BAND * ACROSS)
    height = tl.minimum(BAND, DOWN - top)
    return top + rest % height, rest // height


@triton.jit
def load_tile(
    matrix, down, across, M: tl.constexpr, N: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    offsets, inside = locate(down, across, M, N, ROWS, COLUMNS)
    return tl.load(matrix + offsets, inside, 0.0)


@triton.jit
def finish(sums, bias, across, N: tl.constexpr, COLUMNS: tl.constexpr, EPILOGUE: tl.constexpr):
    """EPILOGUE is 0 for nothing, 1 for the bias, and 2 for the bias and GELU."""
    if EPILOGUE > 0:
        sums += load_row(bias, across, N, COLUMNS)
    if EPILOGUE > 1:
        sums /= 1 + tl.exp2(sums * (CUBIC * sums * sums + LINEAR))
    return sums


@triton.jit
def linear(
    x,
    w,
    bias,
    y,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    CHUNK: tl.constexpr,
    EPILOGUE: tl.constexpr,
):
    """x times the transpose of w, by descriptors. If K is split, y gets each part's sums, for add_parts."""
    down, across = place_of(tl.program_id(0), tl.cdiv(M, ROWS), tl.cdiv(N, COLUMNS))
    part = tl.program_id(1)
    STEPS: tl.constexpr = CHUNK // 64
    # As deep as lets two blocks share a multiprocessor, so that one multiplies while the other stores.
    STAGES: tl.constexpr = 4 if ROWS + COLUMNS > 256 else min(6, 880 // (ROWS + COLUMNS))
    # The last tile moves back inside, since TMA is slow to make up rows past the edge.
    top = tl.minimum(down * ROWS, max(M - ROWS, 0))
    sums = tl.zeros([ROWS, COLUMNS], tl.float32)
    for step in tl.range(part * STEPS, tl.minimum((part + 1) * STEPS, tl.cdiv(K, 64)), num_stages=STAGES):
        sums = tl.dot(x.load([top, step * 64]), w.load([across * COLUMNS, step * 64]).T, sums)
    if CHUNK >= K:
        sums = finish(sums, bias, across, N, COLUMNS, EPILOGUE)
    y.store([part, top, across * COLUMNS], sums.to(y.dtype)[None, :, :])


@triton.jit
def add_parts(parts, bias, y, M: tl.constexpr, N: tl.constexpr, PARTS: tl.constexpr, EPILOGUE: tl.constexpr):
    """A block takes 4 x 128."""
    offsets, inside = locate(tl.program_id(0), tl.program_id(1), M, N, 4, 128)
    sums = tl.zeros([4, 128], tl.float32)
    for part in tl.static_range(PARTS):
        sums += tl.load(parts + part * (M * N) + offsets, inside)
    tl.store(y + offsets, finish(sums, bias, tl.program_id(1), N, 128, EPILOGUE), inside)
