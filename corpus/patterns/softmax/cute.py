# A warp, or for long rows the whole block, holds a row in registers, so each is read once.
#@ mirrors(triton)
#@ TILE = tune(1024, 2048)
#@ PER_THREAD = tune(32, 16, 64)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 64 * 1024)
#@ constants(ROWS, WARPS, TEAM=32 * max(1, WARPS // ROWS))
#@ launch(softmax, args=[x, y])
import cutlass
import cutlass.cute as cute
from cutlass import Constexpr, Float32

from isokern.cute_tiles import LOG2E, across, add, exp2, load, shared_floats, store, width_of


@cute.kernel
def on_rows(x, y, ROWS: Constexpr, WARPS: Constexpr, TEAM: Constexpr):
    M, PACKS, TEAMS = x.shape[0], x.shape[1] // width_of(x), 32 * WARPS // TEAM
    PIECES = cute.ceil_div(PACKS, TEAM)
    thread, slots = cute.arch.thread_idx()[0], shared_floats(2, WARPS)
    held = cute.make_rmem_tensor((width_of(x), PIECES), Float32)
    for turn in range(ROWS // TEAMS):
        row = cute.arch.block_idx()[0] * ROWS + turn * TEAMS + thread // TEAM
        held.fill(-Float32.inf)
        for piece in cutlass.range_constexpr(PIECES):
            if piece * TEAM + thread % TEAM < PACKS:
                held[None, piece].store(load(x, cutlass.min(row, M - 1), piece * TEAM + thread % TEAM))
        own_top = held.load().reduce(cute.ReductionOp.MAX, -Float32.inf, 0)
        held.store(exp2((held.load() - across(own_top, cute.arch.fmax, slots[0, None], TEAM)) * LOG2E))
        scale = 1.0 / across(held.load().reduce(cute.ReductionOp.ADD, 0.0, 0), add, slots[1, None], TEAM)
        for piece in cutlass.range_constexpr(PIECES):
            if row < M and piece * TEAM + thread % TEAM < PACKS:
                store(y, row, piece * TEAM + thread % TEAM, held[None, piece].load() * scale)


@cute.jit
def softmax(x, y, ROWS: Constexpr, WARPS: Constexpr, TEAM: Constexpr):
    on_rows(x, y, ROWS, WARPS, TEAM).launch(grid=[cute.ceil_div(x.shape[0], ROWS)], block=[32 * WARPS])
