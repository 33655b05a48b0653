# A block holds whole rows in one tile. The ten rounds of Philox for each element, not memory, set the time.
#@ TILE = tune(1024, 2048)
#@ PER_THREAD = tune(8, 16, 32)
#@ M = B * H * S
#@ COLUMNS = next_pow2(S)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(S <= 4096 and M * S < 2**31)
#@ constants(H, S, M, ROWS, COLUMNS)
#@ launch(masked_softmax_dropout, grid=cdiv(M, ROWS), options=dict(num_worker_warps=WARPS),
#@        args=[view(scores, [M, S]), view(mask, [B, S]), seed, view(weights, [M, S]), view(keep, [M, S]),
#@              view(y, [M, S])])
import cuda.tile as ct

from isokern.cutile_philox import rand
from isokern.cutile_rows import exp2, indices
from isokern.cutile_tiles import LOG2E, Matrix, Vector, divide, load, load_scalar, store


@ct.kernel
def masked_softmax_dropout(
    scores: Matrix,
    mask: Matrix,
    seed: Vector,
    weights: Matrix,
    keep: Matrix,
    y: Matrix,
    H: ct.Constant[int],
    S: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    at = (ct.bid(0), 0)
    rows, columns = (ct.bid(0) * ROWS + indices(ROWS))[:, None], indices(COLUMNS)[None, :]
    h = load(scores, at, (ROWS, COLUMNS))
    visible = ct.gather(mask, (rows // (H * S), columns), padding_value=False)
    kept = rand(load_scalar(seed), rows * S + columns) > 0.1

    logits = ct.where(visible, h * (0.125 * LOG2E), ct.where(columns < S, -10000 * LOG2E, float("-inf")))
    e = exp2(logits - ct.max(logits, 1, keepdims=True))
    p = e * divide(1.0, ct.sum(e, 1, keepdims=True))
    store(weights, at, p)
    store(keep, at, kept)
    store(y, at, ct.where(kept, p * (1 / 0.9), 0.0))
