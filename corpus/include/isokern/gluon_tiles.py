"""Tiles and their layouts, for the Gluon ports."""

from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.hopper import mbarrier


@gluon.constexpr_function
def by_rows(pointer, length, columns, warps):
    """A warp goes along a row of this length, with sixteen bytes to a thread where those are aligned."""
    bits = pointer.element_ty.primitive_bitwidth
    width = min(columns, 128 // bits) if length * bits % 128 == 0 else 1
    lanes = min(32, columns // width)
    across = min(warps, columns // (width * lanes))
    return gl.BlockedLayout([1, width], [32 // lanes, lanes], [warps // across, across], [1, 0])


@gluon.jit
def span(tile, SIZE: gl.constexpr, LENGTH: gl.constexpr, LAYOUT: gl.constexpr):
    """A tile's indices along one dimension, and which of them exist."""
    indices = tile * SIZE + gl.arange(0, SIZE, LAYOUT)
    return indices, gl.full([SIZE], True, gl.int1, LAYOUT) if LENGTH % SIZE == 0 else indices < LENGTH


@gluon.jit
def locate(
    down,
    across,
    M: gl.constexpr,
    N: gl.constexpr,
    ROWS: gl.constexpr,
    COLUMNS: gl.constexpr,
    LAYOUT: gl.constexpr,
):
    """The offsets of a tile of an M x N matrix, and which of them lie inside it."""
    rows, real_rows = span(down, ROWS, M, gl.SliceLayout(1, LAYOUT))
    columns, real_columns = span(across, COLUMNS, N, gl.SliceLayout(0, LAYOUT))
    if M * N >= 2**31:
        rows = rows.to(gl.int64)
    return rows[:, None] * N + columns[None, :], real_rows[:, None] & real_columns[None, :]


@gluon.jit
def load_row(vector, across, N: gl.constexpr, COLUMNS: gl.constexpr, LAYOUT: gl.constexpr):
    """A piece of a vector that every row uses, in f32 and shaped to broadcast over the rows."""
    columns, inside = span(across, COLUMNS, N, gl.SliceLayout(0, LAYOUT))
    return gl.load(vector + columns, inside, 0.0).to(gl.float32)[None, :]


@gluon.constexpr_function
def for_sums(columns, warps):
    """Of wgmma's results, where each warp has sixteen rows."""
    return gl.NVMMADistributedLayout(version=[3, 0], warps_per_cta=[warps, 1], instr_shape=[16, columns, 16])


@gluon.jit
def make_barriers(COUNT: gl.constexpr):
    """Each waits for one thread to say how many bytes will come."""
    barriers = gl.allocate_shared_memory(gl.int64, [COUNT, 1], mbarrier.MBarrierLayout())
    for i in gl.static_range(COUNT):
        mbarrier.init(barriers.index(i), count=1)
    return barriers
