# A block takes a flat tile. Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits of the
# float.
#@ TILE = tune(2048, 4096, 8192)
#@ WARPS = tune(8 if M * N < 8e6 else 4, 4, 8)
#@ COUNT = M * N
#@ require(COUNT < 2**31)
#@ constants(COUNT, TILE)
#@ launch(quantize_int8, grid=cdiv(COUNT, TILE),
#@        args=[view(x, [COUNT]), scale, zero_point, view(q, [COUNT])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Vector, divide, load, load_scalar, store


@ct.kernel
def quantize_int8(x: Vector, scale: Vector, zero_point: Vector, q: Vector, TILE: ct.Constant[int]):
    at = (ct.bid(0),)
    v, zero = load(x, at, (TILE,)), load_scalar(zero_point)
    clamped = ct.minimum(ct.maximum(v * divide(1.0, load_scalar(scale)), -128.0 - zero), 127.0 - zero)
    store(q, at, ct.bitcast(clamped + 1.5 * 2**23, ct.int32) + zero)
