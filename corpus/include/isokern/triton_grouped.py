"""Grouped products, for the Triton ports. cutile_grouped.py is its twin."""

import triton
import triton.language as tl

from isokern.triton_activation import sigmoid
from isokern.triton_matmul import place_of
from isokern.triton_tiles import span


@triton.jit
def find_groups(offsets, groups, E: tl.constexpr, SLOTS: tl.constexpr, ROWS: tl.constexpr):
    """A block for each row of tiles writes its expert, its group's ends, and the group's first row of tiles.
    Past the last, the group is empty. SLOTS is a power of two, at least E."""
    down = tl.program_id(0)
    experts, real = span(0, SLOTS, E)
    starts, ends = tl.load(offsets + experts, real, 0), tl.load(offsets + experts + 1, real, 0)
    heights = tl.cdiv(ends - starts, ROWS)
    firsts = tl.cumsum(heights, 0) - heights
    own = (firsts <= down) & (down < firsts + heights)
    fields = experts, starts, ends, firsts
    for i in tl.static_range(4):
        tl.store(groups + 4 * down + i, tl.sum(tl.where(own, fields[i], 0)))


@triton.jit
def grouped_linear(
    x,
    w,
    groups,
    y,
    N: tl.constexpr,
    K: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    STAGES: tl.constexpr,
    GATED: tl.constexpr,
):
    """If it is GATED, an expert has two matrices, and y is SwiGLU of their products."""
    ACROSS: tl.constexpr = (N + COLUMNS - 1) // COLUMNS
    group = groups + tl.program_id(0) // ACROSS * 4
    expert, start, end, first = tl.load(group), tl.load(group + 1), tl.load(group + 2), tl.load(group + 3)
    if start == end:
        return
    down, across = place_of(tl.program_id(0) - first * ACROSS, tl.cdiv(end - start, ROWS), ACROSS)
    top = start + down * ROWS
    sums, factors = tl.zeros([ROWS, COLUMNS], tl.float32), tl.zeros([ROWS, COLUMNS], tl.float32)
    for depth in tl.range(0, K, 64, num_stages=STAGES):
        rows = x.load([top, depth])
        sums = tl.dot(
            rows, w.load([(1 + GATED) * expert, across * COLUMNS, depth]).reshape(COLUMNS, 64).T, sums
        )
        if GATED:
            factors = tl.dot(
                rows, w.load([2 * expert + 1, across * COLUMNS, depth]).reshape(COLUMNS, 64).T, factors
            )
    if GATED:
        sums *= sigmoid(sums) * factors
    own_rows = top + tl.arange(0, ROWS)[:, None]
    columns, real = span(across, COLUMNS, N)
    tl.store(y + own_rows.to(tl.int64) * N + columns[None, :], sums, (own_rows < end) & real[None, :])
