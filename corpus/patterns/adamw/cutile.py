# A block takes a flat tile, and loads all four tensors before its first store.
#@ TILE = tune(1024 if M * N < 2**21 else 512, 512, 1024, 2048)
#@ WARPS = tune(8, 4)
#@ COUNT = M * N
#@ RATE = 0.001 / (1 - 0.9**STEP)
#@ UNBIAS = rsqrt(1 - 0.999**STEP)
#@ require(COUNT < 2**31)
#@ constants(RATE, UNBIAS, COUNT, TILE)
#@ launch(adamw, grid=cdiv(COUNT, TILE),
#@        args=[view(param, [COUNT]), view(grad, [COUNT]), view(moment, [COUNT]), view(variance, [COUNT])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Vector, divide, load, store


@ct.kernel
def adamw(
    param: Vector,
    grad: Vector,
    moment: Vector,
    variance: Vector,
    RATE: ct.Constant[float],
    UNBIAS: ct.Constant[float],
    TILE: ct.Constant[int],
):
    at = (ct.bid(0),)
    p, g = load(param, at, (TILE,)), load(grad, at, (TILE,))
    m, v = load(moment, at, (TILE,)), load(variance, at, (TILE,))
    m, v = m + 0.1 * (g - m), 0.999 * v + 0.001 * g * g
    store(moment, at, m)
    store(variance, at, v)
    root = ct.sqrt(v, rounding_mode=ct.RoundingMode.APPROX, flush_to_zero=True)
    store(param, at, 0.9999 * p - divide(RATE * m, root * UNBIAS + 1e-8))
