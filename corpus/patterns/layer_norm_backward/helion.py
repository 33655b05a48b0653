# Reads each matrix once. A block walks down a chunk of rows, writing the input's gradient as it goes and
# keeping the parameters' in tiles. A second launch adds the blocks' shares.
#@ mirrors(triton)
#@ WAVES = tune(1 if M * N < 2**21 or N > 4096 else 2, 1, 2, 4)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, 4096 // COLUMNS)
#@ WARPS = 8 if COLUMNS <= 4096 else 16
#@ CHUNK = split_chunk(M, split_parts(M, 1, WAVES * SMS, 0, ROWS), ROWS)
#@ PARTS = cdiv(M, CHUNK)
#@ require(N <= 8192)
#@ weight_parts = scratch(f32, [PARTS, N])
#@ bias_parts = scratch(f32, [PARTS, N])
#@ STAGES = tune(3, 1)
# For a matrix of one element, Helion 1.4 writes Triton that does not compile.
#@ require(M > 1 and N > 1)
#@ constants(CHUNK)
#@ launch(backward, options=dict(block_sizes=[ROWS], num_warps=WARPS, num_stages=STAGES),
#@        args=[grad, x, view(mean, [M]), view(rstd, [M]), weight, grad_x, weight_parts, bias_parts])
#@ launch(finish, args=[weight_parts, bias_parts, grad_weight, grad_bias],
#@        options=dict(block_sizes=[16], num_warps=8))
import helion
import helion.language as hl
import torch


@helion.kernel(static_shapes=True)
def backward(grad, x, mean, rstd, weight, grad_x, weight_parts, bias_parts, CHUNK: hl.constexpr):
    m, n = x.size(0), hl.specialize(x.size(1))
    for part in hl.grid(weight_parts.size(0)):
        w = weight[None, :].float()
        for_weight, for_bias = hl.zeros([n], torch.float32), hl.zeros([n], torch.float32)
        for rows in hl.tile(part * CHUNK, min((part + 1) * CHUNK, m)):
            dy, scale = grad[rows, :].float(), rstd[rows][:, None]
            normal = (x[rows, :].float() - mean[rows][:, None]) * scale
            g = dy * w
            shift, slope = g.sum(1, keepdim=True) * (1 / n), (g * normal).sum(1, keepdim=True) * (1 / n)
            grad_x[rows, :] = ((g - shift - normal * slope) * scale).to(grad_x.dtype)
            for_weight += (dy * normal).sum(0)
            for_bias += dy.sum(0)
        weight_parts[part, :] = for_weight
        bias_parts[part, :] = for_bias


@helion.kernel(static_shapes=True)
def finish(weight_parts, bias_parts, grad_weight, grad_bias):
    hl.specialize(weight_parts.size(0))
    for columns in hl.tile(grad_weight.size(0)):
        grad_weight[columns] = weight_parts[:, columns].sum(0)
        grad_bias[columns] = bias_parts[:, columns].sum(0)
