# The Triton port's tiles and split. Helion makes its tensor descriptors on the device, in each block.
#@ mirrors(triton)
#@ ROWS = 128 if M * N > 512 * 1024 and M > 64 else 64
#@ COLUMNS = tune(256 if M * N >= 4096 * 4096 else 128 if M * N >= 2048 * 2048 else 64, 256, 128, 64)
#@ TILES = cdiv(M, ROWS) * cdiv(N, COLUMNS)
#@ CHUNK = split_chunk(K, split_parts(K, TILES, 2 * SMS - 8, 2048, 512) if TILES < SMS // 2 else 1, 64)
#@ PARTS = cdiv(K, CHUNK)
#@ STAGES = 4 if ROWS + COLUMNS > 256 else min(6, 880 // (ROWS + COLUMNS))
#@ WARPS = 8 if ROWS * COLUMNS >= 128 * 128 and ROWS == 128 else 4
#@ parts = scratch(f32, [PARTS, M, N], when=PARTS > 1)
#@ sums = parts if PARTS > 1 else view(c, [1, M, N])
#@ require(ARCH >= 80)
#@ constants(CHUNK)
#@ launch(linear, args=[a, w, sums],
#@        options=dict(block_sizes=[ROWS, COLUMNS, 64], l2_groupings=[16], num_warps=WARPS, num_stages=STAGES,
#@                     indexing='tensor_descriptor' if ARCH >= 90 else 'pointer'))
#@ launch(add_parts, args=[parts, c], when=PARTS > 1, options=dict(block_sizes=[4, 128], num_warps=4))
import helion
import helion.language as hl
import torch


@helion.kernel(static_shapes=True)
def linear(x, w, y, CHUNK: hl.constexpr):
    parts, m, n = y.shape
    k = x.size(1)
    for rows, columns, part in hl.tile([m, n, parts], block_size=[None, None, 1]):
        sums = hl.zeros([rows, columns], torch.float32)
        for depth in hl.tile(part.begin * CHUNK, min((part.begin + 1) * CHUNK, k)):
            sums = torch.addmm(sums, x[rows, depth], w[columns, depth].T)
        y[part.begin, rows, columns] = sums.to(y.dtype)


@helion.kernel(static_shapes=True)
def add_parts(parts, y):
    for rows, columns in hl.tile(y.shape):
        sums = hl.zeros([rows, columns], torch.float32)
        for part in hl.static_range(parts.size(0)):
            sums += parts[part, rows, columns]
        y[rows, columns] = sums.to(y.dtype)
