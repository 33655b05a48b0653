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
#@ WARPS = 8 if ROWS * COLUMNS >= 128 * 128 and ROWS == 128 else 4
#@ parts = scratch(f32, [PARTS, M, N], when=PARTS > 1)
#@ sums = parts if PARTS > 1 else view(c, [1, M, N])
#@ constants(M, N, K, ROWS, COLUMNS, CHUNK, PARTS, STAGES)
#@ launch(linear, grid=[TILES, PARTS], options=dict(num_warps=WARPS),
#@        args=[tma(a, box=[ROWS, 64]), tma(w, box=[COLUMNS, 64]), tma(sums, box=[1, ROWS, COLUMNS])])
#@ launch(add_parts, grid=[cdiv(M, 4), cdiv(N, 128)], args=[parts, c], when=PARTS > 1,
#@        options=dict(num_warps=4))
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import hopper
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma

from isokern.gluon_tiles import by_rows, for_sums, locate, make_barriers
from isokern.triton_matmul import place_of


@gluon.jit
def fetch(x, w, ring, corner, step, steps, STAGES: gl.constexpr):
    x_tiles, w_tiles, full = ring
    top, left, depth = corner
    stage, wanted = step % STAGES, step < steps
    mbarrier.expect(full.index(stage), x.block_type.nbytes + w.block_type.nbytes, wanted)
    tma.async_copy_global_to_shared(
        x, [top, depth + step * 64], full.index(stage), x_tiles.index(stage), wanted
    )
    tma.async_copy_global_to_shared(
        w, [left, depth + step * 64], full.index(stage), w_tiles.index(stage), wanted
    )


@gluon.jit
def linear(
    x,
    w,
    y,
    M: gl.constexpr,
    N: gl.constexpr,
    K: gl.constexpr,
    ROWS: gl.constexpr,
    COLUMNS: gl.constexpr,
    CHUNK: gl.constexpr,
    STAGES: gl.constexpr,
):
    down, across = place_of(gl.program_id(0), gl.cdiv(M, ROWS), gl.cdiv(N, COLUMNS))
    part = gl.program_id(1)
    # The last tile moves back inside, since TMA is slow to make up rows past the edge.
    top = gl.minimum(down * ROWS, max(M - ROWS, 0))
    corner = (top, across * COLUMNS, part * CHUNK)
    steps = gl.cdiv(gl.minimum(CHUNK, K - part * CHUNK), 64)
    x_tiles = gl.allocate_shared_memory(x.dtype, [STAGES, ROWS, 64], x.layout)
    w_tiles = gl.allocate_shared_memory(w.dtype, [STAGES, COLUMNS, 64], w.layout)
    full = make_barriers(STAGES)
    for step in gl.static_range(STAGES - 1):
        fetch(x, w, (x_tiles, w_tiles, full), corner, step, steps, STAGES)

    sums = gl.zeros([ROWS, COLUMNS], gl.float32, for_sums(COLUMNS, gl.num_warps()))
    for step in range(steps):
        stage = step % STAGES
        mbarrier.wait(full.index(stage), step // STAGES % 2)
        pending = hopper.warpgroup_mma(
            x_tiles.index(stage), w_tiles.index(stage).permute((1, 0)), sums, is_async=True
        )
        sums = hopper.warpgroup_mma_wait(1, (pending,))
        gl.thread_barrier()  # Every warp has finished with the stage before.
        fetch(x, w, (x_tiles, w_tiles, full), corner, step + STAGES - 1, steps, STAGES)
    sums, _, _ = hopper.warpgroup_mma_wait(0, (sums, x_tiles, w_tiles))

    tile = gl.allocate_shared_memory(y.dtype, y.block_shape, y.layout)
    tile.reshape([ROWS, COLUMNS]).store(sums.to(y.dtype))
    hopper.fence_async_shared()
    tma.async_copy_shared_to_global(y, [part, top, across * COLUMNS], tile)
    tma.store_wait(0)


@gluon.jit
def add_parts(parts, y, M: gl.constexpr, N: gl.constexpr, PARTS: gl.constexpr):
    offsets, inside = locate(
        gl.program_id(0), gl.program_id(1), M, N, 4, 128, by_rows(parts.dtype, N, 128, gl.num_warps())
    )
    sums = gl.load(parts + offsets, inside)
    for part in gl.static_range(1, PARTS):
        sums += gl.load(parts + part * (M * N) + offsets, inside)
    gl.store(y + offsets, sums, inside)
