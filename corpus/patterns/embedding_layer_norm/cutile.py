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
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_rows import indices, normalise
from isokern.cutile_tiles import Matrix, Vector, store


@ct.kernel
def embedding_layer_norm(
    ids: Vector,
    words: Matrix,
    positions: Matrix,
    weight: Vector,
    bias: Vector,
    y: Matrix,
    S: ct.Constant[int],
    N: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    tokens, columns = (ct.bid(0) * ROWS + indices(ROWS))[:, None], indices(COLUMNS)[None, :]
    position = ct.gather(positions, (tokens % S, columns)).astype(ct.float32)
    word = ct.gather(words, (ct.gather(ids, tokens).astype(ct.int32), columns)).astype(ct.float32)
    store(y, (ct.bid(0), 0), normalise(word + position, weight, bias, N, COLUMNS))
