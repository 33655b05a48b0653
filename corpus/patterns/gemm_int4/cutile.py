# A block unpacks a tile of weights one group at a time, as the second factor of a product with the tokens. A
# mask puts two weights into the fractions of two bf16, where they count in ones. K is split until the device
# is full.
#@ ROWS = tune(64, 128)
#@ BLOCKS_PER_SM = tune(4, 2, 8)
#@ STAGES = tune(4, 3, 6)
#@ TOKENS = max(16, next_pow2(M))
#@ require(M <= 256)
#@ CHUNK = split_chunk(K, split_parts(K, cdiv(N, ROWS), BLOCKS_PER_SM * SMS * 3 // 4, 2048, 512), 128)
#@ PARTS = cdiv(K, CHUNK)
#@ constants(M, N, K, ROWS, TOKENS, CHUNK, PARTS, STAGES, EPILOGUE=0)
#@ parts = scratch(f32, [PARTS, M, N], when=PARTS > 1)
#@ launch(gemm, grid=[cdiv(N, ROWS), PARTS], options=dict(num_worker_warps=4),
#@        args=[x, view(words, [N // 8, -1, 128]), scales, parts if PARTS > 1 else view(y, [1, M, N])])
#@ launch(add_parts, grid=[cdiv(M, 4), cdiv(N, 128)], args=[parts, view(x, [M * K]), y], when=PARTS > 1,
#@        options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_matmul import add_parts, load_tile  # noqa: F401
from isokern.cutile_tiles import Cuboid, Matrix, store


def unpack(words, rows):
    """From each row's [lane of the quad, word], to its 128 levels in order."""
    shifts = 4 * ct.arange(4, dtype=ct.int32).reshape((1, 1, 1, 4, 1))
    pairs = (words.reshape((rows, 4, 4, 1, 1)) >> shifts) & 0x000F000F | 0x43004300
    levels = ct.bitcast(ct.cat((pairs.astype(ct.int16), (pairs >> 16).astype(ct.int16)), 4), ct.bfloat16)
    return levels.permute((0, 2, 3, 1, 4)).reshape((rows, 128)) - 136


@ct.kernel
def gemm(
    x: Matrix,
    words: Cuboid,
    scales: Cuboid,
    y: Cuboid,
    K: ct.Constant[int],
    ROWS: ct.Constant[int],
    TOKENS: ct.Constant[int],
    CHUNK: ct.Constant[int],
):
    down, part = ct.bid(0), ct.bid(1)
    sums = ct.zeros((TOKENS, ROWS), ct.float32)
    for group in range(part * (CHUNK // 128), ct.minimum((part + 1) * CHUNK, K) // 128):
        both = load_tile(scales, (group, down, 0), (1, ROWS, 2)).reshape((ROWS, 2))
        scale, shift = ct.extract(both, (0, 0), (ROWS, 1)), ct.extract(both, (0, 1), (ROWS, 1))
        weights = unpack(load_tile(words, (down, group, 0), (ROWS // 8, 1, 128)), ROWS) * scale + shift
        sums = ct.mma(load_tile(x, (0, group), (TOKENS, 128)), ct.transpose(weights), sums)
    store(y, (part, 0, down), sums[None, :, :])
