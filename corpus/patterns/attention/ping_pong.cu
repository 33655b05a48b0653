// As persistent, but the warpgroups take turns to start their products. Left alone they may drift into step,
// and then both want the tensor cores at one time, and both the exponential at another. With small heads the
// softmax takes longer than the products, so a third warpgroup joins in.
//@ gpu_only()
//@ arch(sm_90a)
//@ require(D == 64 or D == 128)
//@ ROWS = 192 if D == 64 else 128
//@ KEYS = 128
//@ TURNS = 1
//
// Causal tiles are ranked within sections of heads whose keys and values L2 can hold.
//@ G = H // KV
//@ SECTION_BYTES = 36 * 10**6
//@ SECTION = G * cdiv(B * KV, cdiv(B * KV * S * D * 4, SECTION_BYTES))
//
// The ring gets the shared memory that queries, results and padding leave.
//@ OTHER_BYTES = 3 * ROWS * D * 2 + 3 * 1024
//@ STAGES = min(8, (MAX_SHARED - OTHER_BYTES) // (KEYS * D * 2))
//@ constants(G, S, D, CAUSAL, SECTION, ROWS, KEYS, STAGES, TURNS, HEADS=B * H)
//@ launch(attention, grid=min(B * H * cdiv(S, ROWS), SMS), block=2 * ROWS + 128, shared=MAX_SHARED,
//@        args=[tma(view(q, [-1, S, D]), box=[1, ROWS, 64], swizzle=128),
//@              tma(view(k, [-1, S, D]), box=[1, KEYS, 64], swizzle=128),
//@              tma(view(v, [-1, S, D]), box=[1, KEYS, 64], swizzle=128),
//@              tma(view(y, [-1, S, D]), box=[1, 16, 64], swizzle=128)])
#include <isokern/persistent_attention.cuh>

using namespace isokern;
using Map = const TensorMap;

extern "C" __global__ void __launch_bounds__(2 * ROWS + 128, 1)
    attention(__grid_constant__ Map q, __grid_constant__ Map k, __grid_constant__ Map v,
              __grid_constant__ Map y) {
  PersistentAttention<HEADS, G, S, D, CAUSAL, SECTION, ROWS, KEYS, STAGES, TURNS>::run(q, k, v, y);
}
