# One launch: the first blocks write tiles of the queries, the next of the keys, and the last of the values.
#@ TILE = tune(1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ Q_TILES = cdiv(numel(q), TILE)
#@ K_TILES = cdiv(numel(k), TILE)
#@ require(numel(qkv) < 2**31)
#@ WIDTH = min(8, D & -D)
#@ constants(B, S, H, KV, D, TILE, Q_TILES, K_TILES, WIDTH)
#@ launch(split_heads, grid=Q_TILES + 2 * K_TILES, options=dict(num_worker_warps=WARPS),
#@        args=[view(qkv, [-1]), view(q, [-1]), view(k, [-1]), view(v, [-1])])
import cuda.tile as ct

from isokern.cutile_rearrange import fetch_packs, span
from isokern.cutile_tiles import Vector, store


def take_heads(x, y, tile, FIRST, HEADS, ALL, S, D, TILE, WIDTH):
    at = span(tile, TILE, WIDTH)
    token, head = at // (HEADS * S * D) * S + at // D % S, at // (S * D) % HEADS
    store(y, (tile,), fetch_packs(x, (token * ALL + FIRST + head) * D + at % D, WIDTH))


@ct.kernel
def split_heads(
    qkv: Vector,
    q: Vector,
    k: Vector,
    v: Vector,
    S: ct.Constant[int],
    H: ct.Constant[int],
    KV: ct.Constant[int],
    D: ct.Constant[int],
    TILE: ct.Constant[int],
    Q_TILES: ct.Constant[int],
    K_TILES: ct.Constant[int],
    WIDTH: ct.Constant[int],
):
    tile = ct.bid(0)
    if tile < Q_TILES:
        take_heads(qkv, q, tile, 0, H, H + 2 * KV, S, D, TILE, WIDTH)
    elif tile < Q_TILES + K_TILES:
        take_heads(qkv, k, tile - Q_TILES, H, KV, H + 2 * KV, S, D, TILE, WIDTH)
    else:
        take_heads(qkv, v, tile - Q_TILES - K_TILES, H + KV, KV, H + 2 * KV, S, D, TILE, WIDTH)
