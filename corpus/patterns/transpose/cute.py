# A block loads a tile by rows into shared memory, and stores it by columns. A padding word in each row
# spreads a column over the banks.
#@ mirrors(triton)
#@ ROWS = tune(128 if M * N > 2**24 else 64, 64, 128)
#@ WARPS = tune(ROWS // 16, 4, 8)
#@ COLUMNS = 64
#@ constants(ROWS, COLUMNS, THREADS=32 * WARPS)
#@ launch(transpose, args=[x, y])
import cutlass
import cutlass.cute as cute
from cutlass import Constexpr

from isokern.cute_tiles import pack, width_of


@cute.kernel
def on_tile(x, y, ROWS: Constexpr, COLUMNS: Constexpr, THREADS: Constexpr):
    (M, N), READ, WRITTEN = x.shape, width_of(x), width_of(y)
    thread, (across, down, _) = cute.arch.thread_idx()[0], cute.arch.block_idx()
    padded = cute.make_layout((ROWS, COLUMNS), stride=(COLUMNS + 32 // x.element_type.width, 1))
    tile = cutlass.memory.SmemAllocator().allocate_tensor(x.element_type, padded, 16)

    places = [
        cute.idx2crd(step * THREADS + thread, (COLUMNS // READ, ROWS))
        for step in range(ROWS * COLUMNS // READ // THREADS)
    ]
    first = across * (COLUMNS // READ)
    held = [
        pack(x, cutlass.min(down * ROWS + row, M - 1), cutlass.min(first + number, N // READ - 1)).load()
        for number, row in places
    ]
    for step in cutlass.range_constexpr(len(places)):
        number, row = places[step]
        cute.local_tile(tile[row, None], (READ,), (number,)).store(held[step])
    cute.arch.sync_threads()

    for step in cutlass.range_constexpr(ROWS * COLUMNS // WRITTEN // THREADS):
        piece, column = cute.idx2crd(step * THREADS + thread, (ROWS // WRITTEN, COLUMNS))
        if across * COLUMNS + column < N and down * ROWS + piece * WRITTEN < M:
            values = cute.local_tile(tile[None, column], (WRITTEN,), (piece,)).load()
            pack(y, across * COLUMNS + column, down * (ROWS // WRITTEN) + piece).store(values)


@cute.jit
def transpose(x, y, ROWS: Constexpr, COLUMNS: Constexpr, THREADS: Constexpr):
    grid = [cute.ceil_div(x.shape[1], COLUMNS), cute.ceil_div(x.shape[0], ROWS)]
    on_tile(x, y, ROWS, COLUMNS, THREADS).launch(grid=grid, block=[THREADS])
