# A block takes a tile of a few rows. GELU is written as v / (1 + e^(-2u)), since tanh would take longer.
#@ mirrors(triton)
#@ TILE = tune(4096 if M * N < 8e6 else 1024, 1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COLUMNS = min(256, next_pow2(N))
#@ ROWS = TILE // COLUMNS
#@ launch(bias_gelu, args=[x, bias, y],
#@        options=dict(block_sizes=[ROWS, COLUMNS], loop_orders=[[1, 0]], num_warps=WARPS))
import helion
import helion.language as hl
import torch

LINEAR = -2 * 0.7978845608028654 * 1.4426950408889634


@helion.kernel(static_shapes=True)
def bias_gelu(x, bias, y):
    for rows, columns in hl.tile(x.shape):
        v = x[rows, columns] + bias[columns][None, :]
        y[rows, columns] = v / (1 + torch.exp2(v * (0.044715 * LINEAR * v * v + LINEAR)))
