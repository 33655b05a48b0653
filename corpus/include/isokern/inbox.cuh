// The way by which the blocks of a cluster, each with a part of K, add up a warp's 16 rows of sums.
#pragma once
#include "inline.cuh"
#include "tma.cuh"

namespace isokern {

/// It serves once.
template <int COLUMNS, int PARTS>
struct Inbox {
  float4 parts[PARTS - 1][COLUMNS / 8][32];
  Mbarrier landed;

  /// A warp calls it before a barrier of the cluster.
  __device__ void init() {
    if (!elected()) return;
    landed.init(1);
    publish_barriers();
  }

  /// Brings the parts together in the block `owner`. Returns whether that is this one, which then has the
  /// whole sums.
  __device__ ISOKERN_INLINE bool add_parts(float (&sums)[COLUMNS / 2], int rank, int owner) {
    const int lane = threadIdx.x % 32;
    if (rank != owner) {
      auto& to = parts[rank - (rank > owner)];
#pragma unroll
      for (int j = 0; j < COLUMNS / 8; ++j) {
        const float4 own{sums[4 * j], sums[4 * j + 1], sums[4 * j + 2], sums[4 * j + 3]};
        send_to_block(owner, &to[j][lane], own, landed);
      }
      return false;
    }
    if (elected()) landed.arrive_expecting(sizeof parts);
    landed.wait(0);
#pragma unroll
    for (const auto& part : parts) {
#pragma unroll
      for (int j = 0; j < COLUMNS / 8; ++j) {
        const float4 theirs = part[j][lane];
        sums[4 * j] += theirs.x, sums[4 * j + 1] += theirs.y, sums[4 * j + 2] += theirs.z,
            sums[4 * j + 3] += theirs.w;
      }
    }
    return true;
  }
};

/// Where K is whole, there is nothing to add.
template <int COLUMNS>
struct Inbox<COLUMNS, 1> {
  __device__ void init() {}
  __device__ bool add_parts(float (&)[COLUMNS / 2], int, int) { return true; }
};

}  // namespace isokern
