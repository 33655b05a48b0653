# A block takes one sequence, and asks for its position, keys and values at once.
#@ WARPS = tune(4, 8)
#@ ROWS = next_pow2(KV)
#@ COLUMNS = next_pow2(D)
#@ constants(KV, D, L, ROWS, COLUMNS)
#@ launch(append, grid=B, options=dict(num_warps=WARPS),
#@        args=[k, v, positions, view(k_cache, [B, KV, L * D]), view(v_cache, [B, KV, L * D])])
import triton
import triton.language as tl

from isokern.triton_rearrange import fetch
from isokern.triton_tiles import locate


@triton.jit
def append(
    k,
    v,
    positions,
    k_cache,
    v_cache,
    KV: tl.constexpr,
    D: tl.constexpr,
    L: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    sequence = tl.program_id(0).to(tl.int64)
    position = tl.load(positions + sequence)
    offsets, inside = locate(0, 0, KV, D, ROWS, COLUMNS)
    keys, values = (
        fetch(k + sequence * (KV * D) + offsets, inside),
        fetch(v + sequence * (KV * D) + offsets, inside),
    )
    places = ((sequence * KV + tl.arange(0, ROWS)[:, None]) * L + position) * D + tl.arange(0, COLUMNS)[
        None, :
    ]
    tl.store(k_cache + places, keys, inside)
    tl.store(v_cache + places, values, inside)
