# A block takes a tile of many rows by four. Rejected rows are loaded too, since waiting for the mask would
# take a second trip to memory.
#@ ROWS = tune(1024 if 1e6 <= M and M < 4e6 else 512, 256, 512, 1024)
#@ WARPS = tune(4, 8)
#@ constants(M, K, ROWS)
#@ launch(slice_mask, grid=cdiv(M, ROWS), args=[x, keep, y], options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import load_streamed, locate, span


@triton.jit
def slice_mask(x, keep, y, M: tl.constexpr, K: tl.constexpr, ROWS: tl.constexpr):
    in_x, _ = locate(tl.program_id(0), 0, M, K, ROWS, 4)
    in_y, inside = locate(tl.program_id(0), 0, M, 4, ROWS, 4)
    rows, real_rows = span(tl.program_id(0), ROWS, M)
    v, kept = load_streamed(x + in_x, inside, M * (4 * K + 17)), tl.load(keep + rows, real_rows)
    tl.store(y + in_y, tl.where(kept[:, None], v, 0.0), inside)
