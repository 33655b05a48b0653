// Reads each key and value once for all its query heads, straight into the tensor cores' registers. The keys
// are split until each multiprocessor has a block, and no further, so that none is left with two. A short
// cache is split no further than one cluster reaches, which saves the launch that merges the parts.
//
// A block takes a part of the keys of one head of the cache, and each of its warps 16 keys at a time.
// Small blocks even out a number of heads that does not suit the multiprocessors.
//@ GROUPS = B * KV
//@ UNEVEN = GROUPS > SMS or (SMS // 2 < GROUPS and GROUPS <= 2 * SMS // 3)
//@ MOST_WARPS = tune(4 if UNEVEN else 8, 8, 4, 16 if D == 64 or L <= 2048 else 12)
//@ WARP_KEYS = 16
//@ WARPS = min(MOST_WARPS, cdiv(L, WARP_KEYS))
//
// Attend, in parts. The split rule rounds up, so it aims just low enough to stay within one wave.
//@ MOST_CLUSTERED = tune(min(8, MAX_CLUSTER), 1)
//@ BLOCKS_PER_SM = cdiv(8, WARPS)
//@ ONE_WAVE = max(1, BLOCKS_PER_SM * SMS - GROUPS + 1)
//@ WANTED = split_parts(L, GROUPS, ONE_WAVE, min_k=256, min_part=64)
//@ SHORT = L * D <= MOST_CLUSTERED * 2**15
//@ CHUNK = split_chunk(L, min(WANTED, MOST_CLUSTERED) if SHORT else WANTED, WARP_KEYS * WARPS)
//@ PARTS = cdiv(L, CHUNK)
//
// A cluster lies within one group of multiprocessors, so those of more than two blocks cannot fill the
// device.
//@ CLUSTERS_FIT = PARTS <= 2 or 4 * GROUPS * PARTS <= 3 * BLOCKS_PER_SM * SMS
//@ CLUSTER = PARTS if PARTS <= MOST_CLUSTERED and CLUSTERS_FIT else 1
//@ require(ARCH >= 80)
//@ require(G <= 8 and (D == 64 or D == 128) and L * D < 2**31)
//@ constants(G, D, L, CHUNK, PARTS, WARPS, CLUSTER)
//@ parts = scratch(f32, [GROUPS, PARTS, G * D, 2], when=PARTS > CLUSTER)
//@ launch(attention, grid=[PARTS, GROUPS], block=32 * WARPS, cluster=CLUSTER, args=[q, k, v, parts, y])
//
// Merge the parts, if they were too many for a cluster. LANES threads share an element.
//@ PARTS_PER_LANE = 8
//@ LANES = min(32, next_pow2(cdiv(PARTS, PARTS_PER_LANE)))
//@ MERGE_BLOCK = 64
//@ constants(LANES, MERGE_BLOCK)
//@ launch(merge, grid=GROUPS * G * D * LANES // MERGE_BLOCK, block=MERGE_BLOCK, overlap=True,
//@        args=[parts, y], when=PARTS > CLUSTER)
#include <isokern/decode_attention.cuh>

using namespace isokern;
using T = __nv_bfloat16;

extern "C" __global__ void __launch_bounds__(32 * WARPS)
    attention(const T* q, const T* k, const T* v, Attended* parts, T* y) {
  if (PARTS > CLUSTER) let_next_start();
  attend<G, D, L, CHUNK, WARPS, (CLUSTER > 1)>(q, k, v, parts, y);
}

extern "C" __global__ void __launch_bounds__(MERGE_BLOCK) merge(const Attended* parts, T* y) {
  wait_for_previous();
  merge_parts<G * D, PARTS, LANES>(parts, y);
}
