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
#@ launch(search, grid=[M, PARTS], options=dict(num_worker_warps=WARPS),
#@        args=[view(x, [M * N]), tops if PARTS > 1 else top, places if PARTS > 1 else place])
#@ launch(finish, grid=M, args=[tops, places, top, place], when=PARTS > 1, options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_rows import body, ends, exceeds, first_place, greatest, indices, load_logits
from isokern.cutile_tiles import Vector, max_or_nan


@ct.kernel
def search(
    x: Vector,
    top: Vector,
    place: Vector,
    N: ct.Constant[int],
    TILE: ct.Constant[int],
    PARTS: ct.Constant[int],
    STEPS: ct.Constant[int],
):
    row, part = ct.bid(0), ct.bid(1)
    odd_offsets, odd_inside = ends(row, N)
    odd = load_logits(x, odd_offsets, odd_inside)
    values, steps = ct.full((TILE // 8, 8), float("-inf"), ct.float32), ct.zeros((TILE // 8, 8), ct.int32)
    for step in range(part * STEPS, (part + 1) * STEPS):
        h = load_logits(x, *body(row, step, N, TILE))
        values, steps = max_or_nan(values, h), ct.where(exceeds(h, values), step, steps)

    offsets, _ = body(row, steps, N, TILE)
    best = max_or_nan(greatest(values), greatest(odd))
    offset = ct.minimum(first_place(values, offsets, best), first_place(odd, odd_offsets, best))
    ct.scatter(top, row * PARTS + part, best.astype(top.dtype))
    ct.scatter(place, row * PARTS + part, (offset - row * N).astype(place.dtype))


@ct.kernel
def finish(
    tops: Vector,
    places: Vector,
    top: Vector,
    place: Vector,
    PARTS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    row, parts = ct.bid(0), indices(COLUMNS)
    values = ct.gather(tops, row * PARTS + parts, mask=parts < PARTS, padding_value=float("-inf"))
    columns = ct.gather(places, row * PARTS + parts, mask=parts < PARTS)
    best = greatest(values)
    ct.scatter(top, row, best.astype(top.dtype))
    ct.scatter(place, row, first_place(values, columns, best).astype(place.dtype))
