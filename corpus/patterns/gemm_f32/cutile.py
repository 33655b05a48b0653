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
#@        options=dict(num_worker_warps=8 if ROWS * COLUMNS >= 128 * 128 else 4))
#@ launch(add_parts, grid=[cdiv(M, 4), cdiv(N, 128)], args=[parts, view(b, [K * N]), c], when=PARTS > 1,
#@        options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_matmul import Stack, add_parts, load_tile, place_of  # noqa: F401
from isokern.cutile_tiles import Matrix


@ct.kernel
def gemm(
    a: Matrix,
    b: Matrix,
    c: Stack,
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
    CHUNK: ct.Constant[int],
):
    down, across = place_of(ct.bid(0), ct.cdiv(a.shape[0], ROWS), ct.cdiv(b.shape[1], COLUMNS))
    # With more than 512 multiply-adds a thread in a step, cuTile spills registers. So it does not take DEPTH.
    depth = 8 if ROWS * COLUMNS >= 64 * 128 else 16
    part, steps = ct.bid(1), CHUNK // depth
    # Transposed, because neighbouring lanes take the left operand's rows, and those of a share their banks.
    sums = ct.zeros((COLUMNS, ROWS), ct.float32)
    for step in range(part * steps, ct.minimum((part + 1) * steps, ct.cdiv(a.shape[1], depth))):
        from_a, from_b = (
            load_tile(a, (down, step), (ROWS, depth)),
            load_tile(b, (step, across), (depth, COLUMNS)),
        )
        sums = ct.mma(ct.transpose(from_b), ct.transpose(from_a), sums)
    ct.store(c, (part, down, across), ct.transpose(sums)[None, :, :])
