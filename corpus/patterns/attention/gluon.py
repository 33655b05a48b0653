# A block takes a tile of queries through the keys, which TMA brings into a ring of stages. The weights go
# from one product to the next in registers. The heads that share keys run side by side, and the longest rows
# start first.
#@ mirrors(triton)
#@ arch(sm_90a)
#@ ROWS = tune(64, 128)
#@ KEYS = tune(64, 128)
#@ STAGES = tune(3, 2, 4)
#@ require(D == 64 or D == 128)
#@ G = H // KV
#@ SCALE = 1 / (log(2) * sqrt(D))
#@ HEADS = [-1, S, D]
#@ constants(S, D, G, CAUSAL, ROWS, KEYS, STAGES, SCALE)
#@ launch(attention, grid=[G, cdiv(S, ROWS), B * KV], options=dict(num_warps=ROWS // 16),
#@        args=[tma(view(q, HEADS), box=[1, ROWS, D]), tma(view(k, HEADS), box=[1, KEYS, D]),
#@              tma(view(v, HEADS), box=[1, KEYS, D]), tma(view(y, HEADS), box=[1, ROWS, D])])
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import hopper
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma

from isokern.gluon_tiles import for_sums, make_barriers
from isokern.triton_attention import LEAST, is_seen


@gluon.jit
def fetch(k, v, ring, step, steps, KEYS: gl.constexpr, STAGES: gl.constexpr):
    keys, values, full = ring
    stage, wanted, place = step % STAGES, step < steps, [gl.program_id(2), step * KEYS, 0]
    mbarrier.expect(full.index(stage), k.block_type.nbytes + v.block_type.nbytes, wanted)
    tma.async_copy_global_to_shared(k, place, full.index(stage), keys.index(stage), wanted)
    tma.async_copy_global_to_shared(v, place, full.index(stage), values.index(stage), wanted)


@gluon.jit
def attention(
    q,
    k,
    v,
    y,
    S: gl.constexpr,
    D: gl.constexpr,
    G: gl.constexpr,
    CAUSAL: gl.constexpr,
    ROWS: gl.constexpr,
    KEYS: gl.constexpr,
    STAGES: gl.constexpr,
    SCALE: gl.constexpr,
):
    SCORES: gl.constexpr = for_sums(KEYS, gl.num_warps())
    SUMS: gl.constexpr = for_sums(D, gl.num_warps())
    head, top = gl.program_id(2) * G + gl.program_id(0), (gl.cdiv(S, ROWS) - 1 - gl.program_id(1)) * ROWS
    unmasked = (top if CAUSAL else S) // KEYS
    steps = gl.cdiv(gl.minimum(top + ROWS, S) if CAUSAL else S, KEYS)

    queries = gl.allocate_shared_memory(q.dtype, q.block_shape, q.layout)
    keys = gl.allocate_shared_memory(k.dtype, [STAGES, 1, KEYS, D], k.layout)
    values = gl.allocate_shared_memory(v.dtype, [STAGES, 1, KEYS, D], v.layout)
    full = make_barriers(STAGES + 1)
    mbarrier.expect(full.index(STAGES), q.block_type.nbytes)
    tma.async_copy_global_to_shared(q, [head, top, 0], full.index(STAGES), queries)
    for step in gl.static_range(STAGES):
        fetch(k, v, (keys, values, full), step, steps, KEYS, STAGES)
    mbarrier.wait(full.index(STAGES), 0)

    level = gl.full([ROWS], LEAST, gl.float32, gl.SliceLayout(1, SCORES))
    total = gl.zeros([ROWS], gl.float32, gl.SliceLayout(1, SCORES))
    sums = gl.zeros([ROWS, D], gl.float32, SUMS)
    for step in range(steps):
        stage = step % STAGES
        mbarrier.wait(full.index(stage), step // STAGES % 2)
        turned = keys.index(stage).reshape([KEYS, D]).permute((1, 0))
        scores = gl.zeros([ROWS, KEYS], gl.float32, SCORES)
        scores = hopper.warpgroup_mma(queries.reshape([ROWS, D]), turned, scores, use_acc=False)
        if step >= unmasked:
            rows = top + gl.arange(0, ROWS, gl.SliceLayout(1, SCORES))
            columns = step * KEYS + gl.arange(0, KEYS, gl.SliceLayout(0, SCORES))
            scores = gl.where(is_seen(rows[:, None], columns[None, :], S, CAUSAL), scores, -float("inf"))
        higher = gl.maximum(level, gl.max(scores, 1) * SCALE)
        shrink, weights = gl.exp2(level - higher), gl.exp2(scores * SCALE - higher[:, None])
        level, total = higher, total * shrink + gl.sum(weights, 1)
        sums *= gl.convert_layout(shrink, gl.SliceLayout(1, SUMS))[:, None]
        weights = gl.convert_layout(weights.to(v.dtype), gl.DotOperandLayout(0, SUMS, 2))
        sums = hopper.warpgroup_mma(weights, values.index(stage).reshape([KEYS, D]), sums)
        gl.thread_barrier()  # Every warp has finished with this stage.
        fetch(k, v, (keys, values, full), step + STAGES, steps, KEYS, STAGES)

    sums *= gl.convert_layout(1 / total, gl.SliceLayout(1, SUMS))[:, None]
    queries.reshape([ROWS, D]).store(sums.to(y.dtype))
    hopper.fence_async_shared()
    tma.async_copy_shared_to_global(y, [head, top, 0], queries)
    tma.store_wait(0)
