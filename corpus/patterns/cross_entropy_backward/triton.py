# A row is too long for one block's registers, so a block reads it twice, in aligned packs. Blocks are large,
# so that few rows are under way and the second reading finds them in L2.
#@ WARPS = tune(min(16, cdiv(next_pow2(N), 512)), 8, 16, 32)
#@ PER_THREAD = tune(16 if M * N < 2**27 else 32, 16, 32)
#@ TILE = 32 * WARPS * PER_THREAD
#@ require(M * N < 2**31 - TILE)
#@ constants(N, TILE)
#@ launch(cross_entropy_backward, grid=M, args=[view(logits, [M * N]), target, dloss, view(dlogits, [M * N])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_rows import body, ends, exp_below, exp_sum
from isokern.triton_tiles import load_once


@triton.jit
def write(logits, dlogits, offsets, inside, top, scale, wanted, gradient):
    e = exp_below(load_once(logits + offsets, inside), top)
    tl.store(dlogits + offsets, e * scale - tl.where(offsets == wanted, gradient, 0.0), inside)


@triton.jit
def cross_entropy_backward(logits, target, dloss, dlogits, N: tl.constexpr, TILE: tl.constexpr):
    row = tl.program_id(0)
    wanted, gradient = row * N + tl.load(target + row).to(tl.int32), tl.load(dloss + row)
    top, total = exp_sum(logits, row, N, TILE, "")
    scale = gradient / total
    for step in range(tl.cdiv(N, TILE)):
        write(logits, dlogits, *body(row, step, N, TILE), top, scale, wanted, gradient)
    write(logits, dlogits, *ends(row, N), top, scale, wanted, gradient)
