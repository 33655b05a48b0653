# One launch: the first blocks write tiles of the queries, the next of the keys, and the last of the values.
#@ TILE = tune(1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ Q_TILES = cdiv(numel(q), TILE)
#@ K_TILES = cdiv(numel(k), TILE)
#@ require(numel(qkv) < 2**31)
#@ WIDTH = min(8, D & -D)
#@ constants(B, S, H, KV, D, TILE, Q_TILES, K_TILES, WIDTH)
#@ launch(split_heads, grid=Q_TILES + 2 * K_TILES, options=dict(num_warps=WARPS),
#@        args=[view(qkv, [-1]), view(q, [-1]), view(k, [-1]), view(v, [-1])])
import triton
import triton.language as tl

from isokern.triton_rearrange import fetch
from isokern.triton_tiles import span


@triton.jit
def take_heads(
    x,
    y,
    tile,
    HEADS: tl.constexpr,
    ALL: tl.constexpr,
    B: tl.constexpr,
    S: tl.constexpr,
    D: tl.constexpr,
    TILE: tl.constexpr,
):
    at, real = span(tile, TILE, B * HEADS * S * D)
    token, head = at // (HEADS * S * D) * S + at // D % S, at // (S * D) % HEADS
    tl.store(y + at, fetch(x + (token * ALL + head) * D + at % D, real, 4 * B * S * ALL * D), real)


@triton.jit
def split_heads(
    qkv,
    q,
    k,
    v,
    B: tl.constexpr,
    S: tl.constexpr,
    H: tl.constexpr,
    KV: tl.constexpr,
    D: tl.constexpr,
    TILE: tl.constexpr,
    Q_TILES: tl.constexpr,
    K_TILES: tl.constexpr,
):
    tile = tl.program_id(0)
    if tile < Q_TILES:
        take_heads(qkv, q, tile, H, H + 2 * KV, B, S, D, TILE)
    elif tile < Q_TILES + K_TILES:
        take_heads(qkv + H * D, k, tile - Q_TILES, KV, H + 2 * KV, B, S, D, TILE)
    else:
        take_heads(qkv + (H + KV) * D, v, tile - Q_TILES - K_TILES, KV, H + 2 * KV, B, S, D, TILE)
