# A block walks its rows tile by tile, and carries their sums along. Where the rows are too few to fill the
# device, each tile gets a block, and a first launch sums the tiles so that each knows where to start.
#@ TILE = tune(4096 if N > 65536 else 1024, 1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COLUMNS = min(TILE, next_pow2(N))
#@ ROWS = TILE // COLUMNS
#@ TILES = cdiv(N, COLUMNS)
#@ PARTS = TILES if M < SMS and TILES > 4 else 1
#@ STEPS = TILES // PARTS
#@ SLOTS = next_pow2(PARTS)
#@ constants(M, N, ROWS, COLUMNS, PARTS, STEPS, SLOTS)
#@ totals = scratch(f32, [M, PARTS])
#@ launch(sum_parts, grid=[M, PARTS], args=[x, totals], when=PARTS > 1, options=dict(num_warps=WARPS))
#@ launch(scan, grid=[cdiv(M, ROWS), PARTS], args=[x, totals, y], options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import load_streamed, locate


@triton.jit
def sum_parts(x, totals, M: tl.constexpr, N: tl.constexpr, COLUMNS: tl.constexpr, PARTS: tl.constexpr):
    row, part = tl.program_id(0), tl.program_id(1)
    offsets, inside = locate(row, part, M, N, 1, COLUMNS)
    tl.store(totals + row * PARTS + part, tl.sum(tl.load(x + offsets, inside, 0.0)))


@triton.jit
def scan(
    x,
    totals,
    y,
    M: tl.constexpr,
    N: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    PARTS: tl.constexpr,
    STEPS: tl.constexpr,
    SLOTS: tl.constexpr,
):
    down, part = tl.program_id(0), tl.program_id(1)
    offsets, inside = locate(down, part, M, N, ROWS, COLUMNS)
    tile = load_streamed(x + offsets, inside, 8 * M * N)
    carry = tl.zeros([ROWS, 1], tl.float32)
    if PARTS > 1:
        parts = tl.arange(0, SLOTS)
        carry += tl.sum(tl.load(totals + down * PARTS + parts, parts < part, 0.0))
    for across in range(part + 1, part + STEPS):
        next_offsets, next_inside = locate(down, across, M, N, ROWS, COLUMNS)
        following = load_streamed(x + next_offsets, next_inside, 8 * M * N)
        offsets, inside = locate(down, across - 1, M, N, ROWS, COLUMNS)
        tl.store(y + offsets, carry + tl.cumsum(tile, 1), inside)
        carry, tile = carry + tl.sum(tile, 1, keep_dims=True), following
    offsets, inside = locate(down, part + STEPS - 1, M, N, ROWS, COLUMNS)
    tl.store(y + offsets, carry + tl.cumsum(tile, 1), inside)
