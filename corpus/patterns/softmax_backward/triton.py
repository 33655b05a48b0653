# A block holds whole rows in one tile, so each is read once. Short rows go several to a block.
#@ TILE = tune(1024, 2048)
#@ PER_THREAD = tune(32, 8, 16)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 32 * 1024)
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(softmax_backward, grid=cdiv(M, ROWS), args=[y, dy, dx], options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import load_streamed, locate


@triton.jit
def softmax_backward(y, dy, dx, M: tl.constexpr, N: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    offsets, inside = locate(tl.program_id(0), 0, M, N, ROWS, COLUMNS)
    p, g = load_streamed(y + offsets, inside, 6 * M * N), load_streamed(dy + offsets, inside, 6 * M * N)
    tl.store(dx + offsets, p * (g - tl.sum(p * g, 1, keep_dims=True)), inside)
