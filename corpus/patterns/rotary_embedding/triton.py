# A block takes one token, and turns all its query and key heads by one load of the angles.
#@ WARPS = tune(8 if H * D >= 4096 and B < 1024 else 4, 4, 8)
#@ HALF = D // 2
#@ Q_ROWS = next_pow2(H)
#@ K_ROWS = next_pow2(KV)
#@ COLUMNS = next_pow2(HALF)
#@ BYTES = 4 * B * (H + KV) * D
#@ constants(BYTES, H, KV, HALF, Q_ROWS, K_ROWS, COLUMNS)
#@ launch(turn, grid=B, args=[q, k, positions, cosines, sines, q_turned, k_turned],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import load_row, load_streamed, span


@triton.jit
def first_halves(HEADS: tl.constexpr, HALF: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    heads, real_heads = span(0, ROWS, HEADS)
    columns, real_columns = span(0, COLUMNS, HALF)
    rows = tl.program_id(0).to(tl.int64) * HEADS + heads[:, None]
    return rows * (2 * HALF) + columns[None, :], real_heads[:, None] & real_columns[None, :]


@triton.jit
def store_turned(to, inside, first, second, c, s, HALF: tl.constexpr):
    tl.store(to, first * c - second * s, inside)
    tl.store(to + HALF, second * c + first * s, inside)


@triton.jit
def turn(
    q,
    k,
    positions,
    cosines,
    sines,
    q_turned,
    k_turned,
    BYTES: tl.constexpr,
    H: tl.constexpr,
    KV: tl.constexpr,
    HALF: tl.constexpr,
    Q_ROWS: tl.constexpr,
    K_ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    angles = tl.load(positions + tl.program_id(0)) * HALF
    in_q, real_q = first_halves(H, HALF, Q_ROWS, COLUMNS)
    in_k, real_k = first_halves(KV, HALF, K_ROWS, COLUMNS)
    q1, q2 = load_streamed(q + in_q, real_q, BYTES), load_streamed(q + in_q + HALF, real_q, BYTES)
    k1, k2 = load_streamed(k + in_k, real_k, BYTES), load_streamed(k + in_k + HALF, real_k, BYTES)
    c, s = load_row(cosines + angles, 0, HALF, COLUMNS), load_row(sines + angles, 0, HALF, COLUMNS)
    store_turned(q_turned + in_q, real_q, q1, q2, c, s, HALF)
    store_turned(k_turned + in_k, real_k, k1, k2, c, s, HALF)
