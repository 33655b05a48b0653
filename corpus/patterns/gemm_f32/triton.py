# A block takes the largest tile that still leaves enough of them for the device, and K is split where even
# small tiles are too few. The products are in full f32. There is no bias, so any vector stands in its place.
#@ ROWS = 32 if M <= 32 or M * N <= 512 * 512 else 64
#@ COLUMNS = tune(32 if M * N <= 256 * 256 else 64 if M * N <= 512 * 512 else 128, 64, 128)
#@ DEPTH = tune(16 if 512 * 512 < M * N and M * N <= 2048 * 2048 else 32, 16, 32)
#@ TILES = cdiv(M, ROWS) * cdiv(N, COLUMNS)
#@ CHUNK = split_chunk(K, split_parts(K, TILES, 4 * SMS - 16, 520, 256) if TILES < SMS // 2 else 1, DEPTH)
#@ PARTS = cdiv(K, CHUNK)
#@ constants(M, N, K, ROWS, COLUMNS, DEPTH, CHUNK, PARTS, EPILOGUE=0)
#@ parts = scratch(f32, [PARTS, M, N], when=PARTS > 1)
#@ launch(gemm, grid=[TILES, PARTS], args=[a, b, parts if PARTS > 1 else view(c, [1, M, N])],
#@        options=dict(num_warps=8 if ROWS * COLUMNS >= 128 * 128 else 4))
#@ launch(add_parts, grid=[cdiv(M, 4), cdiv(N, 128)], args=[parts, view(b, [K * N]), c], when=PARTS > 1,
#@        options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_matmul import add_parts, load_tile, place_of  # noqa: F401
from isokern.triton_tiles import locate


@triton.jit
def gemm(
    a,
    b,
    c,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
    CHUNK: tl.constexpr,
):
    down, across = place_of(tl.program_id(0), tl.cdiv(M, ROWS), tl.cdiv(N, COLUMNS))
    part = tl.program_id(1)
    STEPS: tl.constexpr = CHUNK // DEPTH
    sums = tl.zeros([ROWS, COLUMNS], tl.float32)
    for step in range(part * STEPS, tl.minimum((part + 1) * STEPS, tl.cdiv(K, DEPTH))):
        from_a, from_b = (
            load_tile(a, down, step, M, K, ROWS, DEPTH),
            load_tile(b, step, across, K, N, DEPTH, COLUMNS),
        )
        sums = tl.dot(from_a, from_b, sums, input_precision="ieee")
    offsets, inside = locate(down, across, M, N, ROWS, COLUMNS)
    tl.store(c + part * (M * N) + offsets, sums, inside)
