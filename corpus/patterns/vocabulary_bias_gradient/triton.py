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
#@        options=dict(num_warps=4))
#@ launch(finish, grid=cdiv(N, 128), args=[view(partial, [PARTS * FOLD, N]), grad_bias],
#@        constants=dict(PARTS=PARTS * FOLD), options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_columns import end_of, store_row, sum_down, sum_parts
from isokern.triton_tiles import load_once, locate


@triton.jit
def sum_rows(
    grad,
    token_weight,
    partial,
    M: tl.constexpr,
    N: tl.constexpr,
    FOLD: tl.constexpr,
    STEPS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    across, part = tl.program_id(0), tl.program_id(1)
    left = across * COLUMNS // N
    right = tl.minimum(left + 1, FOLD - 1)
    on_left = across * COLUMNS + tl.arange(0, COLUMNS)[None, :] < (left + 1) * N
    total = tl.zeros([1, COLUMNS], tl.float32)
    for down in range(part * STEPS, end_of(part, STEPS, M // FOLD, ROWS)):
        offsets, inside = locate(down, across, M // FOLD, FOLD * N, ROWS, COLUMNS)
        h = load_once(grad + offsets, inside)
        tokens, real = locate(down, 0, M // FOLD, FOLD, ROWS, 1)
        left_weight = tl.load(token_weight + tokens + left, real, 0.0)
        right_weight = tl.load(token_weight + tokens + right, real, 0.0)
        total += sum_down(h * tl.where(on_left, left_weight, right_weight))
    store_row(partial, part, across, FOLD * N, total)


@triton.jit
def finish(partial, grad_bias, N: tl.constexpr, PARTS: tl.constexpr):
    across = tl.program_id(0)
    store_row(grad_bias, 0, across, N, sum_parts(partial, across, PARTS, N, 128))
