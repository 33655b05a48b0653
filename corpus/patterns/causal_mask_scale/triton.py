# A block takes a tile of one head, and loads nothing if the tile lies wholly above the diagonal.
#@ TILE = tune(4096 if numel(x) < 8e6 else 1024, 1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COLUMNS = min(64, next_pow2(S))
#@ ROWS = TILE // COLUMNS
#@ SCALE = rsqrt(D)
#@ constants(HEADS, S, SCALE, ROWS, COLUMNS)
#@ launch(causal_mask_scale, grid=[cdiv(S, COLUMNS), cdiv(S, ROWS), HEADS], args=[x, y],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import load_streamed, locate


@triton.jit
def causal_mask_scale(
    x, y, HEADS: tl.constexpr, S: tl.constexpr, SCALE: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    across, down, head = tl.program_id(0), tl.program_id(1), tl.program_id(2).to(tl.int64) * S * S
    offsets, inside = locate(down, across, S, S, ROWS, COLUMNS)
    v = load_streamed(x + head + offsets, inside & (across * COLUMNS < (down + 1) * ROWS), 3 * HEADS * S * S)
    query, key = down * ROWS + tl.arange(0, ROWS), across * COLUMNS + tl.arange(0, COLUMNS)
    tl.store(y + head + offsets, tl.where(key[None, :] > query[:, None], -float("inf"), v * SCALE), inside)
