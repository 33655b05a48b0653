"""Tensor maps and wgmma's operands, for the CuTe DSL's ports."""

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import OperandMajorMode, cpasync, warpgroup
from cutlass.utils import hopper_helpers

LOAD, STORE = cpasync.CopyBulkTensorTileG2SOp, cpasync.CopyBulkTensorTileS2GOp


def staged(dtype, rows, columns, stages):
    """Tiles by rows in shared memory, under the swizzle of 128 bytes."""
    atom = warpgroup.make_smem_layout_atom(warpgroup.SmemLayoutAtomKind.K_SW128, dtype)
    return cute.tile_to_shape(atom, (rows, columns, stages), order=(0, 1, 2))


def allocate(dtype, layout):
    return cutlass.memory.SmemAllocator().allocate_tensor(dtype, layout.outer, 1024, swizzle=layout.inner)


def batch_last(matrices):
    return cute.make_tensor(matrices.iterator, cute.select(matrices.layout, [1, 2, 0]))


def tensor_map(direction, tensor, rows, columns):
    """The copy, and the tensor as its coordinates."""
    if tensor.shape[0] == 1:
        # Of a fixed size of 1, CuTe DSL 4.9 makes a copy with one dimension fewer than its tensor map has.
        shape = (cutlass.Int32(1), *tensor.shape[1:])
        tensor = cute.make_tensor(tensor.iterator, cute.make_layout(shape, stride=tensor.stride))
    layout = cute.slice_(staged(tensor.element_type, rows, columns, 1), (None, None, 0))
    atom, coordinates = cpasync.make_tiled_tma_atom(direction(), tensor, layout, (rows, columns))
    return atom, coordinates


def boxes(atom, stages, tiles):
    """Shared and global memory, each as a list of what one copy moves."""
    whole = cute.make_layout(1)
    return cpasync.tma_partition(
        atom, 0, whole, cute.group_modes(stages, 0, 2), cute.group_modes(tiles, 0, 2)
    )


def product(rows, columns, b_by_rows=True, source=warpgroup.OperandSource.SMEM):
    """A warpgroup for each 64 rows."""
    b_order = OperandMajorMode.K if b_by_rows else OperandMajorMode.MN
    bf16, groups = cutlass.BFloat16, (rows // 64, 1, 1)
    return hopper_helpers.make_trivial_tiled_mma(
        bf16, bf16, OperandMajorMode.K, b_order, cutlass.Float32, groups, (64, columns), source
    )


def multiply(mma, sums, a, b, adds):
    """Starts sums = a b, or with `adds` sums += a b."""
    atom = cute.make_mma_atom(mma.op)
    warpgroup.fence()
    for k in range(cute.size(a, mode=[2])):
        atom.set(warpgroup.Field.ACCUMULATE, adds or k > 0)
        cute.gemm(atom, sums, a[None, None, k], b[None, None, k], sums)
    warpgroup.commit_group()


@cute.jit
def make_barriers(COUNT: cutlass.Constexpr):
    """Each waits for one thread to say how many bytes will come."""
    barriers = cutlass.memory.SmemAllocator().allocate_array(cutlass.Int64, COUNT)
    if cute.arch.thread_idx()[0] == 0:
        for i in cutlass.range_constexpr(COUNT):
            cute.arch.mbarrier_init(barriers + i, 1)
    cute.arch.mbarrier_init_fence()
    cute.arch.sync_threads()
    return barriers


def is_first_warp():
    return cute.arch.make_warp_uniform(cute.arch.warp_idx()) == 0


@cute.jit
def expect(barrier, BYTES: cutlass.Constexpr):
    with cute.arch.elect_one():
        cute.arch.mbarrier_arrive_and_expect_tx(barrier, BYTES)


@cute.jit
def write_tile(atom, mma, sums, tile, tiles):
    """From registers through the shared `tile`, which nothing may still be reading, to the one of `tiles`."""
    narrowed = cute.make_fragment_like(sums, tile.element_type)
    narrowed.store(sums.load().to(tile.element_type))
    cute.autovec_copy(narrowed, mma.get_slice(cute.arch.thread_idx()[0]).partition_C(tile))
    cute.arch.fence_view_async_shared()
    cute.arch.sync_threads()
    if is_first_warp():
        cute.copy(atom, *boxes(atom, tile, tiles))
        cute.arch.cp_async_bulk_commit_group()
        cute.arch.cp_async_bulk_wait_group(0, read=True)
