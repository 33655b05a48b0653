# A block streams a row in aligned packs, and keeps for each place in its tile the best value and the step
# that brought it. Where rows are few they are split, and a second launch picks among the parts.
#@ WARPS = tune(16 if SMS // 2 <= M and M < 4 * SMS else 4, 4, 16)
#@ PER_THREAD = tune(32 if M < SMS // 2 else 16, 16, 32)
#@ TILE = 32 * WARPS * PER_THREAD
#@ CHUNK = split_chunk(N, split_parts(N, M, 2 * SMS if M < SMS else 1, 2 * TILE, TILE), TILE)
#@ PARTS = cdiv(N, CHUNK)
#@ require(M * N < 2**31 - CHUNK)
#@ STEPS = CHUNK // TILE
#@ COLUMNS = next_pow2(PARTS)
#@ constants(N, TILE, PARTS, STEPS, COLUMNS)
#@ tops = scratch(f32, [M * PARTS], when=PARTS > 1)
#@ places = scratch(i32, [M * PARTS], when=PARTS > 1)
#@ launch(search, grid=[M, PARTS], options=dict(num_warps=WARPS),
#@        args=[view(x, [M * N]), tops if PARTS > 1 else top, places if PARTS > 1 else place])
#@ launch(finish, grid=M, args=[tops, places, top, place], when=PARTS > 1, options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_rows import body, ends, exceeds, first_place, greatest
from isokern.triton_tiles import load_once, max_or_nan


@triton.jit
def search(x, top, place, N: tl.constexpr, TILE: tl.constexpr, PARTS: tl.constexpr, STEPS: tl.constexpr):
    row, part = tl.program_id(0), tl.program_id(1)
    odd_offsets, odd_inside = ends(row, N)
    odd = load_once(x + odd_offsets, odd_inside, float("-inf"))
    values, steps = tl.full([TILE // 8, 8], float("-inf"), tl.float32), tl.zeros([TILE // 8, 8], tl.int32)
    for step in range(part * STEPS, (part + 1) * STEPS):
        offsets, inside = body(row, step, N, TILE)
        h = load_once(x + offsets, inside, float("-inf"))
        values, steps = max_or_nan(values, h), tl.where(exceeds(h, values), step, steps)

    offsets, _ = body(row, steps, N, TILE)
    best = max_or_nan(greatest(values), greatest(odd))
    offset = tl.minimum(first_place(values, offsets, best), first_place(odd, odd_offsets, best))
    tl.store(top + row * PARTS + part, best)
    tl.store(place + row * PARTS + part, offset - row * N)


@triton.jit
def finish(tops, places, top, place, PARTS: tl.constexpr, COLUMNS: tl.constexpr):
    row, parts = tl.program_id(0), tl.arange(0, COLUMNS)
    values = tl.load(tops + row * PARTS + parts, parts < PARTS, float("-inf"))
    columns = tl.load(places + row * PARTS + parts, parts < PARTS, 0)
    best = greatest(values)
    tl.store(top + row, best)
    tl.store(place + row, first_place(values, columns, best))
