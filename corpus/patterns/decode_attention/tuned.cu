// Reads each key and value once for all its query heads, straight into the tensor cores' registers. The keys
// are split until each multiprocessor has a block, and no further, so that none is left with two.
//@ MOST_WARPS = tune(8, 4, 16 if D == 64 else 12)
//@ WAVES = tune(1, 2)
//@ MOST_CLUSTERED = tune(16, 0)
//@ WARPS = min(MOST_WARPS, cdiv(L, 16))
//@ GROUPS = B * KV
//@ CHUNK = split_chunk(L, split_parts(L, GROUPS, max(1, WAVES * SMS - GROUPS + 1), 256, 16 * WARPS), 16)
//@ PARTS = cdiv(L, CHUNK)
//@ CLUSTER = PARTS if PARTS <= MOST_CLUSTERED else 1
//@ LANES = min(32, next_pow2(cdiv(PARTS, 8)))
//@ require(G <= 8 and (D == 64 or D == 128) and L * D < 2**31)
//@ constants(G, D, L, CHUNK, PARTS, WARPS, CLUSTER, LANES)
//@ parts = scratch(f32, [GROUPS, PARTS, G * D, 2], when=PARTS > CLUSTER)
//@ launch(attention, grid=[PARTS, GROUPS], block=32 * WARPS, cluster=CLUSTER, args=[q, k, v, parts, y])
//@ launch(merge, grid=GROUPS * G * D * LANES // 64, block=64, args=[parts, y], overlap=True,
//@        when=PARTS > CLUSTER)
#include <isokern/decode_attention.cuh>

using namespace isokern;
using T = __nv_bfloat16;

extern "C" __global__ void __launch_bounds__(32 * WARPS)
    attention(const T* q, const T* k, const T* v, Attended* parts, T* y) {
  if (PARTS > CLUSTER) let_next_start();
  attend<G, D, L, CHUNK, WARPS, (CLUSTER > 1)>(q, k, v, parts, y);
}

extern "C" __global__ void __launch_bounds__(64) merge(const Attended* parts, T* y) {
  wait_for_previous();
  merge_parts<G * D, PARTS, LANES>(parts, y);
}
