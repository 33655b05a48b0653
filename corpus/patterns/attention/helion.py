# A block takes a tile of queries through the keys.
#@ mirrors(triton)
#@ ROWS = tune(64, 128)
#@ KEYS = tune(64, 128)
#@ STAGES = tune(3, 2, 4)
#@ require(D == 64 or D == 128)
#@ G = H // KV
#@ SCALE = 1 / (log(2) * sqrt(D))
#@ HEADS = [-1, S, D]
#@ require(ARCH >= 80)
# For a single token, Helion 1.4 writes Triton that does not compile.
#@ require(S > 1)
#@ constants(G, CAUSAL, SCALE, RAGGED=S % KEYS)
#@ launch(attention, args=[view(q, HEADS), view(k, HEADS), view(v, HEADS), view(y, HEADS)],
#@        options=dict(block_sizes=[ROWS, KEYS], num_warps=ROWS // 16, num_stages=STAGES,
#@                     indexing='tensor_descriptor' if ARCH >= 90 else 'pointer'))
import helion
import helion.language as hl
import torch

LEAST = -3e38  # Not -inf, which a score of -inf could not be subtracted from.


@helion.kernel(static_shapes=True)
def attention(q, k, v, y, G: hl.constexpr, CAUSAL: hl.constexpr, SCALE: hl.constexpr, RAGGED: hl.constexpr):
    heads, length, size = q.size(0), q.size(1), hl.specialize(q.size(2))
    for head, rows in hl.tile([heads, length], block_size=[1, None]):
        queries = q[head.begin, rows, :]
        level, total = hl.full([rows], LEAST, torch.float32), hl.zeros([rows], torch.float32)
        sums = hl.zeros([rows, size], torch.float32)
        for keys in hl.tile(0, CAUSAL * rows.end + (1 - CAUSAL) * length):
            scores = hl.dot(queries, k[head.begin // G, keys, :].T, out_dtype=torch.float32)
            if CAUSAL:
                scores = torch.where(keys.index[None, :] <= rows.index[:, None], scores, float("-inf"))
            elif RAGGED:
                # Helion's own mask for the keys past the end leaves their weights in the product.
                scores = torch.where(keys.index[None, :] < length, scores, float("-inf"))
            higher = torch.maximum(level, scores.amax(1) * SCALE)
            shrink, weights = torch.exp2(level - higher), torch.exp2(scores * SCALE - higher[:, None])
            level, total = higher, total * shrink + weights.sum(1)
            sums = hl.dot(weights.to(v.dtype), v[head.begin // G, keys, :], acc=sums * shrink[:, None])
        y[head.begin, rows, :] = (sums * (1 / total)[:, None]).to(y.dtype)
