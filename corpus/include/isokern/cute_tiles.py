"""Packs of a matrix, and reductions across threads, for the CuTe DSL's ports."""

import cutlass
import cutlass.cute as cute
from cutlass import Float32

LOG2E = 1.4426950408889634


def width_of(matrix):
    """Sixteen bytes of a row, where those are aligned."""
    wide = 128 // matrix.element_type.width
    return wide if matrix.shape[-1] % wide == 0 else 1


def pack(matrix, row, number):
    """One piece of a row. Its alignment follows from the layout, so it moves by one instruction."""
    return cute.local_tile(matrix[row, None], (width_of(matrix),), (number,))


def as_row(vector):
    return cute.make_tensor(vector.iterator, cute.make_layout((1, cute.size(vector)), stride=(0, 1)))


def load(matrix, row, number):
    return pack(matrix, row, number).load().to(Float32)


def store(matrix, row, number, values):
    pack(matrix, row, number).store(values.to(matrix.element_type))


def exp2(x):
    return cute.math.exp2(x, fastmath=True)


def add(a, b):
    return a + b


def shared_floats(*shape):
    layout = cute.make_ordered_layout(shape, order=tuple(reversed(range(len(shape)))))
    return cutlass.memory.SmemAllocator().allocate_tensor(Float32, layout, 16)


@cute.jit
def across(value, combine: cutlass.Constexpr, slots, TEAM: cutlass.Constexpr):
    """Combines the values of each TEAM threads in a row, through one of the `slots` for each warp."""
    value = cute.arch.warp_reduction(value, combine)
    if cutlass.const_expr(TEAM > 32):
        thread = cute.arch.thread_idx()[0]
        if thread % 32 == 0:
            slots[thread // 32] = value
        cute.arch.sync_threads()
        value = slots[thread // TEAM * (TEAM // 32)]
        for warp in cutlass.range_constexpr(1, TEAM // 32):
            value = combine(value, slots[thread // TEAM * (TEAM // 32) + warp])
    return value
