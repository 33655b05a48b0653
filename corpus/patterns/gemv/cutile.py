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
#@        options=dict(num_worker_warps=4))
#@ launch(add_parts, grid=cdiv(N, 128), args=[partial, y], when=PARTS > 1, options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_gemv import add_parts, store_sums  # noqa: F401
from isokern.cutile_tiles import Matrix, Vector, load, load_row


@ct.kernel
def gemv(
    x: Vector,
    weight: Matrix,
    sums: Matrix,
    K: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
    STEPS: ct.Constant[int],
    PARTS: ct.Constant[int],
):
    first = ct.bid(1) * STEPS if PARTS > 1 else 0
    total = ct.zeros((ROWS, COLUMNS), ct.float32)
    for step in ct.static_iter(range(STEPS)):
        if first + step < ct.cdiv(K, COLUMNS):
            total += load(weight, (ct.bid(0), first + step), (ROWS, COLUMNS)) * load_row(
                x, first + step, COLUMNS
            )
    store_sums(sums, ct.sum(total, 1))
