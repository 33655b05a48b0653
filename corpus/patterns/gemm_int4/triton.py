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
#@ launch(gemm, grid=[cdiv(N, ROWS), PARTS], options=dict(num_warps=4),
#@        args=[x, view(words, [N // 8, -1, 128]), scales, parts if PARTS > 1 else view(y, [1, M, N])])
#@ launch(add_parts, grid=[cdiv(M, 4), cdiv(N, 128)], args=[parts, view(x, [M * K]), y], when=PARTS > 1,
#@        options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_matmul import add_parts, load_tile  # noqa: F401
from isokern.triton_tiles import locate, span


@triton.jit
def unpack(words, ROWS: tl.constexpr):
    """From each row's [lane of the quad, word], to its 128 levels in order."""
    shifts = 4 * tl.arange(0, 4)[None, None, None, :]
    pairs = (words.reshape(ROWS, 4, 4, 1) >> shifts) & 0x000F000F | 0x43004300
    levels = tl.join(pairs.to(tl.int16), (pairs >> 16).to(tl.int16)).to(tl.bfloat16, bitcast=True)
    return levels.permute(0, 2, 3, 1, 4).reshape(ROWS, 128) - 136


@triton.jit
def gemm(
    x,
    words,
    scales,
    y,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    ROWS: tl.constexpr,
    TOKENS: tl.constexpr,
    CHUNK: tl.constexpr,
    STAGES: tl.constexpr,
):
    down, part = tl.program_id(0), tl.program_id(1)
    rows, real = span(down, ROWS, N)
    words += (rows // 8 * K + rows % 8 * 16)[:, None] + tl.arange(0, 16)[None, :]
    scales += 2 * rows[:, None]
    sums = tl.zeros([TOKENS, ROWS], tl.float32)
    for group in tl.range(part * (CHUNK // 128), tl.minimum((part + 1) * CHUNK, K) // 128, num_stages=STAGES):
        scale = tl.load(scales + group * (2 * N), real[:, None], 0.0)
        shift = tl.load(scales + group * (2 * N) + 1, real[:, None], 0.0)
        weights = tl.fma(unpack(tl.load(words + group * 128, real[:, None], 0), ROWS), scale, shift)
        sums = tl.dot(load_tile(x, 0, group, M, K, TOKENS, 128), weights.T, sums)
    offsets, inside = locate(0, down, M, N, TOKENS, ROWS)
    tl.store(y + part * (M * N) + offsets, sums, inside)
