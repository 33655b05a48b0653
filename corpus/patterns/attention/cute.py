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
#@ constants(G, CAUSAL, ROWS, KEYS, STAGES, SCALE)
#@ launch(attention, args=[view(q, HEADS), view(k, HEADS), view(v, HEADS), view(y, HEADS)])
import cutlass
import cutlass.cute as cute
from cutlass import BFloat16, Constexpr, Float32
from cutlass.cute.nvgpu import warpgroup

from isokern import cute_hopper as hopper
from isokern.cute_tiles import add, exp2

LEAST = -3e38  # Not -inf, which a score of -inf could not be subtracted from.


def row_of(fragment, half):
    """A thread has pairs of columns of two rows."""
    return fragment[(None, half, None), 0, 0]


def across_row(value, combine):
    return cute.arch.warp_reduction(value, combine, threads_in_group=4)


@cute.jit
def fetch(k_copy, v_copy, full, step, steps, STAGES: Constexpr, BYTES: Constexpr):
    if hopper.is_first_warp() and step < steps:
        hopper.expect(full + step % STAGES, BYTES)
        for atom, stages, tiles in (k_copy, v_copy):
            cute.copy(atom, tiles[None, step], stages[None, step % STAGES], tma_bar_ptr=full + step % STAGES)


@cute.jit
def attend(scores, sums, level, total, SCALE: Constexpr):
    """Turns the scores into weights. Each thread keeps its own total; they are added up at the end."""
    for half in cutlass.range_constexpr(2):
        row = row_of(scores, half).load()
        top = across_row(row.reduce(cute.ReductionOp.MAX, -Float32.inf, 0), cute.arch.fmax)
        higher = cute.arch.fmax(level[half], top * SCALE)
        shrink, weights = exp2(level[half] - higher), exp2(row * SCALE - higher)
        level[half] = higher
        total[half] = total[half] * shrink + weights.reduce(cute.ReductionOp.ADD, 0.0, 0)
        row_of(scores, half).store(weights)
        row_of(sums, half).store(row_of(sums, half).load() * shrink)


@cute.kernel
def on_queries(
    q_atom,
    q,
    k_atom,
    k,
    v_atom,
    v,
    y_atom,
    y,
    scoring,
    summing,
    G: Constexpr,
    CAUSAL: Constexpr,
    ROWS: Constexpr,
    KEYS: Constexpr,
    STAGES: Constexpr,
    SCALE: Constexpr,
):
    S, D = q.shape[0], q.shape[1]
    thread, (member, turn, group) = cute.arch.thread_idx()[0], cute.arch.block_idx()
    head, down = group * G + member, cute.ceil_div(S, ROWS) - 1 - turn
    unmasked = (down * ROWS if cutlass.const_expr(CAUSAL) else S) // KEYS
    steps = ((cutlass.min((down + 1) * ROWS, S) if cutlass.const_expr(CAUSAL) else S) + KEYS - 1) // KEYS

    queries = hopper.allocate(BFloat16, hopper.staged(BFloat16, ROWS, D, 1))[None, None, 0]
    keys = hopper.allocate(BFloat16, hopper.staged(BFloat16, KEYS, D, STAGES))
    values = hopper.allocate(BFloat16, hopper.staged(BFloat16, KEYS, D, STAGES))
    full = hopper.make_barriers(STAGES + 1)
    k_copy = (
        k_atom,
        *hopper.boxes(k_atom, keys, cute.local_tile(k[None, None, group], (KEYS, D), (None, 0))),
    )
    v_copy = (
        v_atom,
        *hopper.boxes(v_atom, values, cute.local_tile(v[None, None, group], (KEYS, D), (None, 0))),
    )
    to, source = hopper.boxes(q_atom, queries, cute.local_tile(q[None, None, head], (ROWS, D), (down, 0)))
    if hopper.is_first_warp():
        hopper.expect(full + STAGES, ROWS * D * 2)
        cute.copy(q_atom, source, to, tma_bar_ptr=full + STAGES)
    for step in cutlass.range_constexpr(STAGES):
        fetch(k_copy, v_copy, full, step, steps, STAGES, 2 * KEYS * D * 2)

    first_of_group = cute.arch.make_warp_uniform(thread // 128) * 128
    turned = cute.composition(values, cute.make_ordered_layout((D, KEYS, STAGES), order=(1, 0, 2)))
    q_operand = scoring.make_fragment_A(scoring.get_slice(first_of_group).partition_A(queries))
    k_operand = scoring.make_fragment_B(scoring.get_slice(first_of_group).partition_B(keys))
    v_operand = summing.make_fragment_B(summing.get_slice(first_of_group).partition_B(turned))
    places = scoring.get_slice(thread).partition_C(cute.make_identity_tensor((ROWS, KEYS)))
    scores = cute.make_rmem_tensor(scoring.partition_shape_C((ROWS, KEYS)), Float32)
    sums = cute.make_rmem_tensor(summing.partition_shape_C((ROWS, D)), Float32)
    # A thread's scores are in just the order in which the next product wants them.
    weights = cute.make_rmem_tensor(summing.partition_shape_A((ROWS, KEYS)), BFloat16)
    level, total = cute.make_rmem_tensor(2, Float32), cute.make_rmem_tensor(2, Float32)
    level.fill(LEAST)
    total.fill(0.0)
    sums.fill(0.0)

    cute.arch.mbarrier_wait(full + STAGES, 0)
    for step in range(steps):
        cute.arch.mbarrier_wait(full + step % STAGES, step // STAGES % 2)
        hopper.multiply(scoring, scores, q_operand, k_operand[None, None, None, step % STAGES], False)
        warpgroup.wait_group(0)
        if step >= unmasked:
            for i in cutlass.range_constexpr(cute.size(scores)):
                last = down * ROWS + places[i][0] if cutlass.const_expr(CAUSAL) else S - 1
                scores[i] = scores[i] if step * KEYS + places[i][1] <= last else -Float32.inf
        attend(scores, sums, level, total, SCALE)
        cute.make_tensor(weights.iterator, scores.layout).store(scores.load().to(BFloat16))
        hopper.multiply(summing, sums, weights, v_operand[None, None, None, step % STAGES], True)
        warpgroup.wait_group(0)
        cute.arch.sync_threads()  # Every warp has finished with this stage.
        fetch(k_copy, v_copy, full, step + STAGES, steps, STAGES, 2 * KEYS * D * 2)

    for half in cutlass.range_constexpr(2):
        row_of(sums, half).store(row_of(sums, half).load() * (1.0 / across_row(total[half], add)))
    hopper.write_tile(
        y_atom, summing, sums, queries, cute.local_tile(y[None, None, head], (ROWS, D), (down, 0))
    )


@cute.jit
def attention(
    q,
    k,
    v,
    y,
    G: Constexpr,
    CAUSAL: Constexpr,
    ROWS: Constexpr,
    KEYS: Constexpr,
    STAGES: Constexpr,
    SCALE: Constexpr,
):
    _, S, D = q.shape
    maps = (
        *hopper.tensor_map(hopper.LOAD, hopper.batch_last(q), ROWS, D),
        *hopper.tensor_map(hopper.LOAD, hopper.batch_last(k), KEYS, D),
        *hopper.tensor_map(hopper.LOAD, hopper.batch_last(v), KEYS, D),
        *hopper.tensor_map(hopper.STORE, hopper.batch_last(y), ROWS, D),
    )
    products = (hopper.product(ROWS, KEYS), hopper.product(ROWS, D, False, warpgroup.OperandSource.RMEM))
    kernel = on_queries(*maps, *products, G, CAUSAL, ROWS, KEYS, STAGES, SCALE)
    kernel.launch(grid=[G, cute.ceil_div(S, ROWS), k.shape[0]], block=[2 * ROWS])
