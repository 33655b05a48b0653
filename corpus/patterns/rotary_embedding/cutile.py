# A block takes one token, and turns all its query and key heads by one load of the angles.
#@ WARPS = tune(8 if H * D >= 4096 and B < 1024 else 4, 4, 8)
#@ HALF = D // 2
#@ Q_ROWS = next_pow2(H)
#@ K_ROWS = next_pow2(KV)
#@ COLUMNS = next_pow2(HALF)
#@ BYTES = 4 * B * (H + KV) * D
#@ constants(BYTES, H, KV, HALF, Q_ROWS, K_ROWS, COLUMNS)
#@ launch(turn, grid=B, args=[q, k, positions, cosines, sines, q_turned, k_turned],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Cuboid, Matrix, Vector, load, store


def load_halves(x, half, rows, columns):
    own, shape = (ct.bid(0), 0, 0), (1, rows, columns)
    return load(x.slice(2, 0, half), own, shape), load(x.slice(2, half, 2 * half), own, shape)


def store_turned(y, first, second, c, s, half):
    store(y.slice(2, 0, half), (ct.bid(0), 0, 0), first * c - second * s)
    store(y.slice(2, half, 2 * half), (ct.bid(0), 0, 0), second * c + first * s)


@ct.kernel
def turn(
    q: Cuboid,
    k: Cuboid,
    positions: Vector,
    cosines: Matrix,
    sines: Matrix,
    q_turned: Cuboid,
    k_turned: Cuboid,
    HALF: ct.Constant[int],
    Q_ROWS: ct.Constant[int],
    K_ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    position = ct.gather(positions, ct.bid(0), check_bounds=False).astype(ct.int32)
    q1, q2 = load_halves(q, HALF, Q_ROWS, COLUMNS)
    k1, k2 = load_halves(k, HALF, K_ROWS, COLUMNS)
    c, s = load(cosines, (position, 0), (1, COLUMNS)), load(sines, (position, 0), (1, COLUMNS))
    store_turned(q_turned, q1, q2, c, s, HALF)
    store_turned(k_turned, k1, k2, c, s, HALF)
