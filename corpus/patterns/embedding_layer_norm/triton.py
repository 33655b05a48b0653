# A block gathers a few tokens' rows into one tile, and normalises them there.
#@ M = B * S
#@ TILE = tune(1024 if B * S < 4096 else 2048, 1024, 2048)
#@ PER_THREAD = tune(32, 8, 16)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 32 * 1024)
#@ constants(S, M, N, ROWS, COLUMNS)
#@ launch(embedding_layer_norm, grid=cdiv(M, ROWS),
#@        args=[view(ids, [M]), words, positions, weight, bias, view(y, [M, N])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_rows import normalise
from isokern.triton_tiles import locate, span


@triton.jit
def embedding_layer_norm(
    ids,
    words,
    positions,
    weight,
    bias,
    y,
    S: tl.constexpr,
    M: tl.constexpr,
    N: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    offsets, inside = locate(tl.program_id(0), 0, M, N, ROWS, COLUMNS)
    tokens, real = span(tl.program_id(0), ROWS, M)
    columns = tl.arange(0, COLUMNS)[None, :]
    position = tl.load(positions + (tokens % S)[:, None] * N + columns, inside, 0.0).to(tl.float32)
    word = tl.load(words + tl.load(ids + tokens, real, 0)[:, None] * N + columns, inside, 0.0).to(tl.float32)
    tl.store(y + offsets, normalise(word + position, weight, bias, N, COLUMNS), inside)
