# Each of the Thomas algorithm's three recurrences composes simple maps, so each is a scan along a tile of
# whole systems: fractions for the pivots, then straight lines downwards and upwards.
#@ TILE = tune(256, 512, 1024)
#@ WARPS = tune(2, 4)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ require(N <= 4096)
#@ constants(B, N, ROWS, COLUMNS)
#@ launch(solve, grid=cdiv(B, ROWS), args=[lower, diagonal, upper, rhs, x],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import load_streamed, locate


@triton.jit
def compose_pivots(b1, c1, d1, b2, c2, d2):
    """Maps p -> (p + b) / (c p + d), the first applied first."""
    scale = 1 / (1 + b2 * c1)
    return (b1 + b2 * d1) * scale, (c2 + d2 * c1) * scale, (c2 * b1 + d2 * d1) * scale


@triton.jit
def compose_lines(slope1, offset1, slope2, offset2):
    return slope2 * slope1, slope2 * offset1 + offset2


@triton.jit
def solve(
    lower,
    diagonal,
    upper,
    rhs,
    x,
    B: tl.constexpr,
    N: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    BYTES: tl.constexpr = 20 * B * N
    offsets, inside = locate(tl.program_id(0), 0, B, N, ROWS, COLUMNS)
    columns = tl.arange(0, COLUMNS)[None, :]
    a = tl.where(columns > 0, load_streamed(lower + offsets, inside, BYTES), 0.0)
    c = tl.where(columns < N - 1, tl.load(upper + offsets, inside, 0.0), 0.0)
    c_above = load_streamed(upper + offsets - 1, inside & (columns > 0), BYTES)
    scale, d = (
        1 / load_streamed(diagonal + offsets, inside, BYTES, 1.0),
        load_streamed(rhs + offsets, inside, BYTES),
    )
    # A pivot is diagonal - a * c_above / the one before, and the first follows an infinite one.
    _, inverses, _ = tl.associative_scan((-a * c_above * scale, scale, tl.zeros_like(a)), 1, compose_pivots)
    _, d = tl.associative_scan((-a * inverses, d * inverses), 1, compose_lines)
    _, unknowns = tl.associative_scan((-c * inverses, d), 1, compose_lines, reverse=True)
    tl.store(x + offsets, unknowns, inside)
