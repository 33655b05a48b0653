# A block holds whole rows in one tile, so each is read once.
#@ mirrors(triton)
#@ TILE = tune(1024, 2048)
#@ PER_THREAD = tune(32, 16, 64)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 64 * 1024)
#@ launch(softmax, args=[x, y], options=dict(block_sizes=[ROWS], num_warps=WARPS))
import helion
import helion.language as hl
import torch

LOG2E = 1.4426950408889634


@helion.kernel(static_shapes=True)
def softmax(x, y):
    hl.specialize(x.size(1))
    for rows in hl.tile(x.size(0)):
        h = x[rows, :].float()
        e = torch.exp2((h - h.amax(1, keepdim=True)) * LOG2E)
        y[rows, :] = (e * (1 / e.sum(1, keepdim=True))).to(y.dtype)
