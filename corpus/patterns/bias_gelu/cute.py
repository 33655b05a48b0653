# The Triton port's tile. A thread keeps one pack of the bias for all its rows, and loads them all before it
# computes.
#@ mirrors(triton)
#@ TILE = tune(4096 if M * N < 8e6 else 1024, 1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COLUMNS = min(256, next_pow2(N))
#@ ROWS = TILE // COLUMNS
#@ constants(ROWS, COLUMNS, THREADS=max(32 * WARPS, COLUMNS // (4 if N % 4 == 0 else 1)))
#@ launch(bias_gelu, args=[x, bias, y])
import cutlass
import cutlass.cute as cute
from cutlass import Constexpr

from isokern.cute_tiles import LOG2E, as_row, exp2, load, store, width_of

LINEAR = -2 * 0.7978845608028654 * LOG2E


@cute.kernel
def on_tile(x, bias, y, ROWS: Constexpr, COLUMNS: Constexpr, THREADS: Constexpr):
    (M, N), ACROSS = x.shape, COLUMNS // width_of(x)
    DOWN = THREADS // ACROSS
    thread, (across, down, _) = cute.arch.thread_idx()[0], cute.arch.block_idx()
    top, number = down * ROWS + thread // ACROSS, across * ACROSS + thread % ACROSS
    if number < N // width_of(x):
        shift = load(as_row(bias), 0, number)
        held = [load(x, cutlass.min(top + step * DOWN, M - 1), number) for step in range(ROWS // DOWN)]
        for step in cutlass.range_constexpr(ROWS // DOWN):
            v = held[step] + shift
            if top + step * DOWN < M:
                store(
                    y, top + step * DOWN, number, v / (1.0 + exp2(v * (0.044715 * LINEAR * v * v + LINEAR)))
                )


@cute.jit
def bias_gelu(x, bias, y, ROWS: Constexpr, COLUMNS: Constexpr, THREADS: Constexpr):
    grid = [cute.ceil_div(x.shape[1], COLUMNS), cute.ceil_div(x.shape[0], ROWS)]
    on_tile(x, bias, y, ROWS, COLUMNS, THREADS).launch(grid=grid, block=[THREADS])
