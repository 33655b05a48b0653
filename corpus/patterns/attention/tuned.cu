// Faster than ping_pong because there is less to do between products. The sums shrink only when a score is
// far above all before it, which after the first keys is rare. Queries HELD in registers are read from shared
// memory only once.
//@ gpu_only()
//@ defer_to(mma, when=ARCH != 90)
//@ arch(sm_90a)
//@ require(D == 64 or D == 128)
//@ ROWS = tune(192 if D == 64 else 128, 128, 192)
//@ KEYS = tune(128, 96)
//@ TURNS = 1
//@ HELD = tune(1 if ROWS == 128 else 0, 0, 1)
//@ SLACK = 8
//@ require(D == 64 or ROWS == 128)
//
// Causal tiles are ranked within sections of heads whose keys and values L2 can hold.
//@ G = H // KV
//@ SECTION_BYTES = 36 * 10**6
//@ SECTION = G * cdiv(B * KV, cdiv(B * KV * S * D * 4, SECTION_BYTES))
//
// The ring gets the shared memory that queries, results and padding leave.
//@ OTHER_BYTES = (3 - HELD) * ROWS * D * 2 + 3 * 1024
//@ STAGES = min(8, (MAX_SHARED - OTHER_BYTES) // (KEYS * D * 2))
//@ constants(G, S, D, CAUSAL, SECTION, ROWS, KEYS, STAGES, TURNS, HELD, SLACK, HEADS=B * H)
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
  PersistentAttention<HEADS, G, S, D, CAUSAL, SECTION, ROWS, KEYS, STAGES, TURNS, HELD, SLACK>::run(q, k, v,
                                                                                                    y);
}
