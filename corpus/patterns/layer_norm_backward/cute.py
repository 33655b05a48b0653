# Reads each matrix once. A team of warps takes a row at a time from its block's chunk, and keeps the
# parameters' gradients in registers. A second launch adds the blocks' shares.
#@ mirrors(triton)
#@ WAVES = tune(1 if M * N < 2**21 or N > 4096 else 2, 1, 2, 4)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, 4096 // COLUMNS)
#@ WARPS = 8 if COLUMNS <= 4096 else 16
#@ CHUNK = split_chunk(M, split_parts(M, 1, WAVES * SMS, 0, ROWS), ROWS)
#@ PARTS = cdiv(M, CHUNK)
#@ require(N <= 8192)
#@ weight_parts = scratch(f32, [PARTS, N])
#@ bias_parts = scratch(f32, [PARTS, N])
#@ constants(CHUNK, WARPS, TEAM=32 * max(1, WARPS // ROWS))
#@ launch(backward,
#@        args=[grad, x, view(mean, [M]), view(rstd, [M]), weight, grad_x, weight_parts, bias_parts])
#@ launch(finish, args=[weight_parts, bias_parts, grad_weight, grad_bias])
import cutlass
import cutlass.cute as cute
from cutlass import Constexpr, Float32

from isokern.cute_tiles import across, add, as_row, load, shared_floats, width_of


def zeros_for(x, TEAM):
    """One thread's share of a row."""
    share = cute.make_rmem_tensor((width_of(x), cute.ceil_div(x.shape[1], width_of(x) * TEAM)), Float32)
    share.fill(0.0)
    return share


@cute.jit
def load_share(x, row, TEAM: Constexpr):
    share = zeros_for(x, TEAM)
    for piece in cutlass.range_constexpr(share.shape[1]):
        number = piece * TEAM + cute.arch.thread_idx()[0] % TEAM
        if number * width_of(x) < x.shape[1]:
            share[None, piece].store(load(x, row, number))
    return share.load()


@cute.jit
def store_share(x, row, values, WIDTH: Constexpr, TEAM: Constexpr):
    for piece in cutlass.range_constexpr(values.shape[1]):
        number = piece * TEAM + cute.arch.thread_idx()[0] % TEAM
        if number * WIDTH < x.shape[1]:
            cute.local_tile(x[row, None], (WIDTH,), (number,)).store(values[None, piece].to(x.element_type))


@cute.jit
def store_part(parts, share, by_team, TEAM: Constexpr):
    """Adds the teams' shares, and writes the block's row of partial sums."""
    thread, (TEAMS, N) = cute.arch.thread_idx()[0], by_team.shape
    cute.arch.sync_threads()
    store_share(by_team, thread // TEAM, share.load(), share.shape[0], TEAM)
    cute.arch.sync_threads()
    for column in range(thread, N, TEAMS * TEAM):
        parts[cute.arch.block_idx()[0], column] = (
            by_team[None, column].load().reduce(cute.ReductionOp.ADD, 0.0, 0)
        )


@cute.kernel
def on_chunk(
    grad,
    x,
    mean,
    rstd,
    weight,
    grad_x,
    weight_parts,
    bias_parts,
    CHUNK: Constexpr,
    WARPS: Constexpr,
    TEAM: Constexpr,
):
    (M, N), TEAMS = x.shape, 32 * WARPS // TEAM
    slots, by_team = shared_floats(2, WARPS), shared_floats(TEAMS, N)
    w = load_share(as_row(weight), 0, TEAM)
    for_weight, for_bias = zeros_for(x, TEAM), zeros_for(x, TEAM)
    first = cute.arch.block_idx()[0] * CHUNK
    for top in range(first, cutlass.min(first + CHUNK, M), TEAMS):
        wanted = top + cute.arch.thread_idx()[0] // TEAM
        row = cutlass.min(wanted, M - 1)
        dy, scale = load_share(grad, row, TEAM), rstd[row]
        normal = (load_share(x, row, TEAM) - mean[row]) * scale
        g = dy * w
        shift = across(g.reduce(cute.ReductionOp.ADD, 0.0, 0), add, slots[0, None], TEAM) * (1 / N)
        slope = across((g * normal).reduce(cute.ReductionOp.ADD, 0.0, 0), add, slots[1, None], TEAM) * (1 / N)
        if wanted < M:
            store_share(grad_x, row, (g - shift - normal * slope) * scale, width_of(x), TEAM)
            for_weight.store(for_weight.load() + dy * normal)
            for_bias.store(for_bias.load() + dy)
    store_part(weight_parts, for_weight, by_team, TEAM)
    store_part(bias_parts, for_bias, by_team, TEAM)


@cute.jit
def backward(
    grad,
    x,
    mean,
    rstd,
    weight,
    grad_x,
    weight_parts,
    bias_parts,
    CHUNK: Constexpr,
    WARPS: Constexpr,
    TEAM: Constexpr,
):
    kernel = on_chunk(grad, x, mean, rstd, weight, grad_x, weight_parts, bias_parts, CHUNK, WARPS, TEAM)
    kernel.launch(grid=[weight_parts.shape[0]], block=[32 * WARPS])


@cute.kernel
def on_columns(weight_parts, bias_parts, grad_weight, grad_bias):
    """Sixteen columns, each by sixteen threads."""
    (PARTS, N), (lane, team, _) = weight_parts.shape, cute.arch.thread_idx()
    column, shares = cute.arch.block_idx()[0] * 16 + lane, shared_floats(2, 16, 16)
    for_weight, for_bias = Float32(0), Float32(0)
    for step in cutlass.range_constexpr(cute.ceil_div(PARTS, 16)):
        if step * 16 + team < PARTS and column < N:
            for_weight += weight_parts[step * 16 + team, column]
            for_bias += bias_parts[step * 16 + team, column]
    shares[0, team, lane] = for_weight
    shares[1, team, lane] = for_bias
    cute.arch.sync_threads()
    if team == 0 and column < N:
        grad_weight[column] = shares[0, None, lane].load().reduce(cute.ReductionOp.ADD, 0.0, 0)
        grad_bias[column] = shares[1, None, lane].load().reduce(cute.ReductionOp.ADD, 0.0, 0)


@cute.jit
def finish(weight_parts, bias_parts, grad_weight, grad_bias):
    kernel = on_columns(weight_parts, bias_parts, grad_weight, grad_bias)
    kernel.launch(grid=[cute.ceil_div(grad_bias.shape[0], 16)], block=[16, 16])
