# A block holds whole rows in one tile. The ten rounds of Philox for each element, not memory, set the time.
#@ TILE = tune(1024, 2048)
#@ PER_THREAD = tune(8, 16, 32)
#@ M = B * H * S
#@ COLUMNS = next_pow2(S)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(S <= 4096 and M * S < 2**31)
#@ constants(H, S, M, ROWS, COLUMNS)
#@ launch(masked_softmax_dropout, grid=cdiv(M, ROWS), options=dict(num_warps=WARPS),
#@        args=[view(scores, [M, S]), view(mask, [B, S]), seed, view(weights, [M, S]), view(keep, [M, S]),
#@              view(y, [M, S])])
import triton
import triton.language as tl

from isokern.triton_philox import rand
from isokern.triton_tiles import LOG2E, load_once, locate


@triton.jit
def masked_softmax_dropout(
    scores,
    mask,
    seed,
    weights,
    keep,
    y,
    H: tl.constexpr,
    S: tl.constexpr,
    M: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    offsets, inside = locate(tl.program_id(0), 0, M, S, ROWS, COLUMNS)
    rows, columns = (tl.program_id(0) * ROWS + tl.arange(0, ROWS))[:, None], tl.arange(0, COLUMNS)[None, :]
    h = load_once(scores + offsets, inside)
    visible = tl.load(mask + rows // (H * S) * S + columns, inside, False)
    kept = rand(tl.load(seed), offsets) > 0.1

    logits = tl.where(visible, h * (0.125 * LOG2E), tl.where(columns < S, -10000 * LOG2E, float("-inf")))
    e = tl.exp2(logits - tl.max(logits, 1, keep_dims=True))
    p = e * (1 / tl.sum(e, 1, keep_dims=True))
    tl.store(weights + offsets, p, inside)
    tl.store(keep + offsets, kept, inside)
    tl.store(y + offsets, tl.where(kept, p * (1 / 0.9), 0.0), inside)
