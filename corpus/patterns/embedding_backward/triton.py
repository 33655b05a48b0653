# Clears the table, then adds a tile of the gradient to its rows with atomics that order nothing.
#@ ROWS = tune(4, 2, 8, 16)
#@ COLUMNS = min(256, next_pow2(D))
#@ constants(M, D, ROWS, COLUMNS)
#@ zero(dtable)
#@ launch(scatter, grid=[cdiv(D, COLUMNS), cdiv(M, ROWS)], args=[dy, ids, dtable],
#@        options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_tiles import load_once, locate, span


@triton.jit
def scatter(dy, ids, dtable, M: tl.constexpr, D: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    across, down = tl.program_id(0), tl.program_id(1)
    tokens, real_tokens = span(down, ROWS, M)
    columns, _ = span(across, COLUMNS, D)
    offsets, inside = locate(down, across, M, D, ROWS, COLUMNS)
    targets = dtable + tl.load(ids + tokens, real_tokens, 0)[:, None] * D + columns[None, :]
    tl.atomic_add(targets, load_once(dy + offsets, inside), inside, sem="relaxed")
