# A block streams one row, in aligned packs though its length is odd, with a running maximum and sum.
#@ WARPS = tune(min(8, cdiv(next_pow2(N), 512)), 8, 16, 32)
#@ PER_THREAD = tune(32 if N > 2**16 else 16, 16, 32)
#@ TILE = 32 * WARPS * PER_THREAD
#@ require(M * N < 2**31 - TILE)
#@ constants(N, TILE)
#@ launch(cross_entropy, grid=M, args=[view(logits, [M * N]), target, loss],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_rows import exp_sum, log_probability
from isokern.cutile_tiles import Vector


@ct.kernel
def cross_entropy(logits: Vector, target: Vector, loss: Vector, N: ct.Constant[int], TILE: ct.Constant[int]):
    row = ct.bid(0)
    wanted = ct.gather(logits, row * N + ct.gather(target, row).astype(ct.int32)).astype(ct.float32)
    top, total = exp_sum(logits, row, N, TILE)
    ct.scatter(loss, row, -log_probability(wanted, top, total))
