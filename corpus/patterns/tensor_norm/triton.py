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
#@        options=dict(num_warps=8))
#@ launch(finish, grid=1, args=[partial, view(norm, [1])], options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_columns import end_of, store_row, sum_parts
from isokern.triton_tiles import load_once, span


@triton.jit
def sum_squares(x, partial, COUNT: tl.constexpr, STEPS: tl.constexpr, TILE: tl.constexpr):
    part = tl.program_id(0)
    squares = tl.zeros([TILE], tl.float32)
    for step in range(part * STEPS, end_of(part, STEPS, COUNT, TILE)):
        offsets, inside = span(step, TILE, COUNT)
        h = load_once(x + offsets, inside)
        squares += h * h
    tl.store(partial + part, tl.sum(squares))


@triton.jit
def finish(partial, norm, PARTS: tl.constexpr):
    store_row(norm, 0, 0, 1, tl.sqrt(sum_parts(partial, 0, PARTS, 1, 1)))
