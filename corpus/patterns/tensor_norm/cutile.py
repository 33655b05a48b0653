# Splits the tensor just enough to fill the device. A block adds whole tiles of squares, and sums across them
# only once, at its end. A second launch adds the blocks' sums and takes the root.
#@ TILE = tune(8192, 4096)
#@ WAVES = tune(4, 2, 16)
#@ CHUNK = split_chunk(M * N, split_parts(M * N, 1, WAVES * SMS, 0, TILE), TILE)
#@ PARTS = cdiv(M * N, CHUNK)
#@ require(M * N < 2**31)
#@ constants(TILE, PARTS, COUNT=M * N, STEPS=CHUNK // TILE)
#@ partial = scratch(f32, [PARTS, 1])
#@ launch(sum_squares, grid=PARTS, args=[view(x, [M * N]), view(partial, [PARTS])],
#@        options=dict(num_worker_warps=8))
#@ launch(finish, grid=1, args=[partial, view(norm, [1])], options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_columns import end_of, store_row, sum_parts
from isokern.cutile_tiles import Matrix, Vector, load, store


@ct.kernel
def sum_squares(
    x: Vector, partial: Vector, COUNT: ct.Constant[int], STEPS: ct.Constant[int], TILE: ct.Constant[int]
):
    part = ct.bid(0)
    squares = ct.zeros((TILE,), ct.float32)
    for step in range(part * STEPS, end_of(part, STEPS, COUNT, TILE)):
        h = load(x, (step,), (TILE,))
        squares += h * h
    store(partial, (part,), ct.sum(squares, keepdims=True))


@ct.kernel
def finish(partial: Matrix, norm: Vector, PARTS: ct.Constant[int]):
    store_row(norm, 0, ct.sqrt(sum_parts(partial, 0, PARTS, 1)))
