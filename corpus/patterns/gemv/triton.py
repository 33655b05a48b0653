# A block takes a few rows in long tiles, and sums across them only once, at its end. Where there are too few
# rows to fill the device they are split, and a second launch adds the parts.
#@ ROWS = tune(2, 1, 4)
#@ LONGEST = tune(1024 if K > 8192 else 2048, 1024, 2048)
#@ COLUMNS = min(next_pow2(K), LONGEST)
#@ CHUNK = split_chunk(K, split_parts(K, cdiv(N, ROWS), 2 * SMS, 4096, 2048), COLUMNS)
#@ PARTS = cdiv(K, CHUNK)
#@ STEPS = CHUNK // COLUMNS
#@ DEPTH = next_pow2(PARTS)
#@ TILE = 128
#@ constants(N, K, ROWS, COLUMNS, PARTS, STEPS, DEPTH, TILE)
#@ partial = scratch(f32, [PARTS, N], when=PARTS > 1)
#@ launch(gemv, grid=[cdiv(N, ROWS), PARTS], args=[view(x, [K]), weight, partial if PARTS > 1 else y],
#@        options=dict(num_warps=4))
#@ launch(add_parts, grid=cdiv(N, 128), args=[partial, y], when=PARTS > 1, options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_gemv import add_parts, store_sums  # noqa: F401
from isokern.triton_tiles import load_once, load_row, locate


@triton.jit
def gemv(
    x,
    weight,
    sums,
    N: tl.constexpr,
    K: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    STEPS: tl.constexpr,
    PARTS: tl.constexpr,
):
    first = tl.program_id(1) * STEPS if PARTS > 1 else 0
    total = tl.zeros([ROWS, COLUMNS], tl.float32)
    for step in tl.static_range(STEPS):
        if (first + step) * COLUMNS < K:
            offsets, inside = locate(tl.program_id(0), first + step, N, K, ROWS, COLUMNS)
            total += load_once(weight + offsets, inside) * load_row(x, first + step, K, COLUMNS)
    store_sums(sums, tl.sum(total, 1), N, ROWS)
