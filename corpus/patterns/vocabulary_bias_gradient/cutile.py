# A vocabulary is seldom a multiple of 8, so its rows allow no 16-byte loads. Eight rows laid end to end do.
# The blocks sum that wider matrix, in which a tile holds at most two tokens, and a second launch folds it
# back.
#@ ROWS = tune(8, 16)
#@ WAVES = tune(16 if M * N >= 2**27 else 8, 4, 8, 16)
#@ COLUMNS = min(1024, next_pow2(N + 1) // 2)
#@ FOLD = min(8 // min(8, N & -N), M & -M)
#@ TILES = cdiv(FOLD * N, COLUMNS)
#@ CHUNK = split_chunk(M // FOLD, split_parts(M // FOLD, TILES, WAVES * SMS, 0, ROWS), ROWS)
#@ PARTS = cdiv(M // FOLD, CHUNK)
#@ constants(M, N, FOLD, ROWS)
#@ partial = scratch(f32, [PARTS, FOLD * N])
#@ launch(sum_rows, grid=[TILES, PARTS], constants=dict(STEPS=CHUNK // ROWS, COLUMNS=COLUMNS),
#@        args=[view(grad, [M // FOLD, FOLD * N]), view(token_weight, [M // FOLD, FOLD]), partial],
#@        options=dict(num_worker_warps=4))
#@ launch(finish, grid=cdiv(N, 128), args=[view(partial, [PARTS * FOLD, N]), grad_bias],
#@        constants=dict(PARTS=PARTS * FOLD), options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_columns import end_of, store_row, sum_down, sum_parts
from isokern.cutile_tiles import Matrix, Vector, load, store


@ct.kernel
def sum_rows(
    grad: Matrix,
    token_weight: Matrix,
    partial: Matrix,
    M: ct.Constant[int],
    N: ct.Constant[int],
    FOLD: ct.Constant[int],
    STEPS: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    across, part = ct.bid(0), ct.bid(1)
    left = across * COLUMNS // N
    right = ct.minimum(left + 1, FOLD - 1)
    on_left = across * COLUMNS + ct.arange(COLUMNS, dtype=ct.int32)[None, :] < (left + 1) * N
    total = ct.zeros((1, COLUMNS), ct.float32)
    for down in range(part * STEPS, end_of(part, STEPS, M // FOLD, ROWS)):
        left_weight = load(token_weight, (down, left), (ROWS, 1))
        right_weight = load(token_weight, (down, right), (ROWS, 1))
        h = load(grad, (down, across), (ROWS, COLUMNS))
        total += sum_down(h * ct.where(on_left, left_weight, right_weight))
    store(partial, (part, across), total)


@ct.kernel
def finish(partial: Matrix, grad_bias: Vector, PARTS: ct.Constant[int]):
    store_row(grad_bias, ct.bid(0), sum_parts(partial, ct.bid(0), PARTS, 128))
