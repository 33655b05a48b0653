# A tile of weights meets the elements of x that they are for. A weight's bits are moved to where an f16 has
# its sign, its least exponent bits and its first fraction bit, which makes it 2 ^ -14 times its value.
#@ ROWS = tune(8, 4, 16)
#@ WARPS = tune(4, 8)
#@ BLOCKS = min(8 * WARPS, next_pow2(K // 32))
#@ constants(N, K, ROWS, BLOCKS)
#@ launch(gemv, grid=cdiv(N, ROWS), options=dict(num_warps=WARPS),
#@        args=[view(x, [-1, 16, 2]), w, scales, y])
import triton
import triton.language as tl

from isokern.triton_tiles import locate, span


@triton.jit
def gemv(x, w, scales, y, N: tl.constexpr, K: tl.constexpr, ROWS: tl.constexpr, BLOCKS: tl.constexpr):
    words, i = w.to(tl.pointer_type(tl.int32)), tl.arange(0, 8)[None, None, :]
    total = tl.zeros([ROWS, 4 * BLOCKS], tl.float32)
    for across in range(tl.cdiv(K // 32, BLOCKS)):
        offsets, inside = locate(tl.program_id(0), across, N, K // 8, ROWS, 4 * BLOCKS)
        # Unvectorised, a thread gets one word of a row and just the x for it, so no tile changes layout.
        tile = tl.load(tl.multiple_of(words + offsets, [4, 4]), inside, 0, eviction_policy="evict_first")
        exponents = tl.load(scales + offsets // 4, inside, 0).to(tl.int32)
        scale = tl.where(exponents == 255, float("nan"), (exponents << 23).to(tl.float32, bitcast=True))
        columns, real = locate(across, 0, K // 8, 8, 4 * BLOCKS, 8)
        vector = tl.load(x + columns[None, :, :], real[None, :, :], 0.0).to(tl.float32)
        nibbles = tile[:, :, None] >> i % 4 * 4
        pairs = (nibbles & 0x00070007) << 9 | (nibbles & 0x00080008) << 12
        weights = (pairs >> i // 4 * 16).to(tl.int16).to(tl.float16, bitcast=True).to(tl.float32)
        total += tl.sum(weights * vector, 2) * 2.0**14 * scale
    rows, real = span(tl.program_id(0), ROWS, N)
    tl.store(y + rows, tl.sum(total, 1), real)
