# The Triton port's tiles, with the pipeline written out: TMA fills a ring of stages, and one wgmma stays in
# flight while the stage before it is fetched anew.
#@ mirrors(triton)
#@ arch(sm_90a)
#@ ROWS = 128 if M * N > 512 * 1024 and M > 64 else 64
#@ COLUMNS = tune(256 if M * N >= 4096 * 4096 else 128 if M * N >= 2048 * 2048 else 64, 256, 128, 64)
#@ TILES = cdiv(M, ROWS) * cdiv(N, COLUMNS)
#@ CHUNK = split_chunk(K, split_parts(K, TILES, 2 * SMS - 8, 2048, 512) if TILES < SMS // 2 else 1, 64)
#@ PARTS = cdiv(K, CHUNK)
#@ STAGES = 4 if ROWS + COLUMNS > 256 else min(6, 880 // (ROWS + COLUMNS))
#@ parts = scratch(f32, [PARTS, M, N], when=PARTS > 1)
#@ sums = parts if PARTS > 1 else view(c, [1, M, N])
#@ constants(ROWS, COLUMNS, CHUNK, STAGES)
#@ launch(linear, args=[a, w, sums])
#@ launch(add_parts, args=[parts, c], when=PARTS > 1)
import cutlass
import cutlass.cute as cute
from cutlass import BFloat16, Constexpr, Float32
from cutlass.cute.nvgpu import warpgroup

from isokern import cute_hopper as hopper
from isokern.cute_tiles import load

BAND = 16


@cute.jit
def fetch(x_copy, w_copy, full, step, first, steps, STAGES: Constexpr, BYTES: Constexpr):
    if hopper.is_first_warp() and step < steps:
        hopper.expect(full + step % STAGES, BYTES)
        for atom, stages, tiles in (x_copy, w_copy):
            cute.copy(
                atom, tiles[None, first + step], stages[None, step % STAGES], tma_bar_ptr=full + step % STAGES
            )


@cute.kernel
def on_tile(
    x_atom,
    x,
    w_atom,
    w,
    y_atom,
    y,
    mma,
    ROWS: Constexpr,
    COLUMNS: Constexpr,
    CHUNK: Constexpr,
    STAGES: Constexpr,
):
    DOWN, ACROSS = cute.ceil_div(x.shape[0], ROWS), cute.ceil_div(w.shape[0], COLUMNS)
    tile, part, _ = cute.arch.block_idx()
    # Down each column of a band of tiles before it moves across, which keeps the operands in L2.
    band, rest = tile // (BAND * ACROSS) * BAND, tile % (BAND * ACROSS)
    down, across = band + rest % cutlass.min(BAND, DOWN - band), rest // cutlass.min(BAND, DOWN - band)
    first, steps = part * (CHUNK // 64), (cutlass.min(CHUNK, x.shape[1] - part * CHUNK) + 63) // 64

    x_stages = hopper.allocate(BFloat16, hopper.staged(BFloat16, ROWS, 64, STAGES))
    w_stages = hopper.allocate(BFloat16, hopper.staged(BFloat16, COLUMNS, 64, STAGES))
    full = hopper.make_barriers(STAGES)
    x_copy = (x_atom, *hopper.boxes(x_atom, x_stages, cute.local_tile(x, (ROWS, 64), (down, None))))
    w_copy = (w_atom, *hopper.boxes(w_atom, w_stages, cute.local_tile(w, (COLUMNS, 64), (across, None))))
    BYTES = (ROWS + COLUMNS) * 64 * 2
    for step in cutlass.range_constexpr(STAGES - 1):
        fetch(x_copy, w_copy, full, step, first, steps, STAGES, BYTES)

    own = mma.get_slice(cute.arch.make_warp_uniform(cute.arch.thread_idx()[0] // 128) * 128)
    a, b = mma.make_fragment_A(own.partition_A(x_stages)), mma.make_fragment_B(own.partition_B(w_stages))
    sums = cute.make_rmem_tensor(mma.partition_shape_C((ROWS, COLUMNS)), Float32)
    sums.fill(0.0)
    for step in range(steps):
        cute.arch.mbarrier_wait(full + step % STAGES, step // STAGES % 2)
        hopper.multiply(
            mma, sums, a[None, None, None, step % STAGES], b[None, None, None, step % STAGES], True
        )
        warpgroup.wait_group(1)
        cute.arch.sync_threads()  # Every warp has finished with the stage before.
        fetch(x_copy, w_copy, full, step + STAGES - 1, first, steps, STAGES, BYTES)
    warpgroup.wait_group(0)
    cute.arch.sync_threads()

    # The result takes the stages' place.
    dtype = BFloat16 if cutlass.const_expr(CHUNK >= x.shape[1]) else Float32
    layout = hopper.staged(dtype, ROWS, COLUMNS, 1)
    result = cute.make_tensor(cute.recast_ptr(x_stages.iterator, layout.inner, dtype), layout.outer)
    hopper.write_tile(
        y_atom,
        mma,
        sums,
        result[None, None, 0],
        cute.local_tile(y[None, None, part], (ROWS, COLUMNS), (down, across)),
    )


@cute.jit
def linear(x, w, y, ROWS: Constexpr, COLUMNS: Constexpr, CHUNK: Constexpr, STAGES: Constexpr):
    maps = (
        *hopper.tensor_map(hopper.LOAD, x, ROWS, 64),
        *hopper.tensor_map(hopper.LOAD, w, COLUMNS, 64),
        *hopper.tensor_map(hopper.STORE, hopper.batch_last(y), ROWS, COLUMNS),
    )
    grid = [cute.ceil_div(x.shape[0], ROWS) * cute.ceil_div(w.shape[0], COLUMNS), y.shape[0]]
    on_tile(*maps, hopper.product(ROWS, COLUMNS), ROWS, COLUMNS, CHUNK, STAGES).launch(
        grid=grid, block=[2 * ROWS]
    )


@cute.kernel
def on_parts(parts, y):
    """A block takes 4 x 128."""
    (lane, line, _), (down, across, _) = cute.arch.thread_idx(), cute.arch.block_idx()
    row, number = down * 4 + line, across * 32 + lane
    if row < y.shape[0] and number * 4 < y.shape[1]:
        sums = load(parts[0, None, None], row, number)
        for part in cutlass.range_constexpr(1, parts.shape[0]):
            sums += load(parts[part, None, None], row, number)
        cute.local_tile(y[row, None], (4,), (number,)).store(sums.to(BFloat16))


@cute.jit
def add_parts(parts, y):
    on_parts(parts, y).launch(
        grid=[cute.ceil_div(y.shape[0], 4), cute.ceil_div(y.shape[1], 128)], block=[32, 4]
    )
