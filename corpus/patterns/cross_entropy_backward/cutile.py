# A row is too long for one block's registers, so a block reads it twice, in aligned packs. Blocks are large,
# so that few rows are under way and the second reading finds them in L2.
#@ WARPS = tune(min(16, cdiv(next_pow2(N), 512)), 8, 16, 32)
#@ PER_THREAD = tune(16 if M * N < 2**27 else 32, 16, 32)
#@ TILE = 32 * WARPS * PER_THREAD
#@ require(M * N < 2**31 - TILE)
#@ constants(N, TILE)
#@ launch(cross_entropy_backward, grid=M, args=[view(logits, [M * N]), target, dloss, view(dlogits, [M * N])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_rows import body, ends, exp_below, exp_sum, load_logits, store_at
from isokern.cutile_tiles import Vector, divide


def write(logits, dlogits, offsets, inside, top, scale, wanted, gradient):
    e = exp_below(load_logits(logits, offsets, inside), top)
    store_at(dlogits, offsets, inside, e * scale - ct.where(offsets == wanted, gradient, 0.0))


@ct.kernel
def cross_entropy_backward(
    logits: Vector,
    target: Vector,
    dloss: Vector,
    dlogits: Vector,
    N: ct.Constant[int],
    TILE: ct.Constant[int],
):
    row = ct.bid(0)
    wanted, gradient = row * N + ct.gather(target, row).astype(ct.int32), ct.gather(dloss, row)
    top, total = exp_sum(logits, row, N, TILE)
    scale = divide(gradient, total)
    for step in range(ct.cdiv(N, TILE)):
        write(logits, dlogits, *body(row, step, N, TILE), top, scale, wanted, gradient)
    write(logits, dlogits, *ends(row, N), top, scale, wanted, gradient)
