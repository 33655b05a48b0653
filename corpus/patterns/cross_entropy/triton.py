# A block streams one row, in aligned packs though its length is odd, with a running maximum and sum.
#@ WARPS = tune(min(8, cdiv(next_pow2(N), 512)), 8, 16, 32)
#@ PER_THREAD = tune(32 if N > 2**16 else 16, 16, 32)
#@ TILE = 32 * WARPS * PER_THREAD
#@ require(M * N < 2**31 - TILE)
#@ constants(N, TILE)
#@ launch(cross_entropy, grid=M, args=[view(logits, [M * N]), target, loss],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_rows import exp_sum, log_probability


@triton.jit
def cross_entropy(logits, target, loss, N: tl.constexpr, TILE: tl.constexpr):
    row = tl.program_id(0)
    wanted = tl.load(logits + row * N + tl.load(target + row)).to(tl.float32)
    top, total = exp_sum(logits, row, N, TILE, "evict_first")
    tl.store(loss + row, -log_probability(wanted, top, total))
