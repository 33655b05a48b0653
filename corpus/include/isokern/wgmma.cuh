// The tensor-core product of a warpgroup: four consecutive warps, the first of them a multiple of four. It
// reads its operands from shared memory, and runs while the warps go on. Needs sm_90a, and has no host twin.
#pragma once
#include "inline.cuh"
#include "mma.cuh"
#include "wgmma_instructions.cuh"

namespace isokern {

/// The length of an operand's rows in shared memory: 128 bytes, swizzled. Its first row is aligned to 1024.
constexpr int kDepth = 64;

/// A factor in shared memory. The sum runs along its rows, or if it is TRANSPOSED, down its columns.
template <bool TRANSPOSED = false>
struct SharedFactor {
  detail::Descriptor descriptor;

  /// A transposed factor of more than kDepth columns has each further kDepth of them `panel_bytes` on.
  __device__ static SharedFactor at(const void* start, int panel_bytes = kUnit) {
    constexpr detail::Descriptor kSwizzle128 = 1ULL << 62;
    constexpr detail::Descriptor kEightRowsApart = (1024ULL / kUnit) << 32;
    return {kSwizzle128 | kEightRowsApart | panel_bytes / kUnit << 16 |
            (shared_address(start) & 0x3ffff) / kUnit};
  }

  __device__ SharedFactor moved_by(int bytes) const { return {descriptor + bytes / kUnit}; }

 private:
  static constexpr int kUnit = 16;  // a descriptor counts in this many bytes
};

/// Products are started between these two, which makes them one group.
__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits for all of the warp's groups but the newest PENDING.
template <int PENDING = 0>
__device__ inline void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

/// 64 x COLUMNS sums, with COLUMNS a multiple of 32 up to 256. Each warp holds 16 rows, and `sums[4 * j]`
/// to `sums[4 * j + 3]` are columns 8 * j to 8 * j + 7 of them, laid out as by mma_16x8x16().
template <int COLUMNS>
class WarpgroupTile {
 public:
  alignas(16) float sums[COLUMNS / 2];

  /// Starts a product that is 16 deep. It is added to the sums if they are to be kept, or else replaces them.
  template <bool A_TRANSPOSED, bool B_TRANSPOSED>
  __device__ ISOKERN_INLINE void add(SharedFactor<A_TRANSPOSED> a, SharedFactor<B_TRANSPOSED> b, bool keep) {
    detail::wgmma_bf16<A_TRANSPOSED, B_TRANSPOSED>(sums, a.descriptor, b.descriptor, keep);
  }

  /// The same with `a` in registers, as for mma_16x8x16(). They must not change until the product has ended.
  template <bool B_TRANSPOSED>
  __device__ ISOKERN_INLINE void add(const unsigned (&a)[4], SharedFactor<B_TRANSPOSED> b, bool keep) {
    detail::wgmma_bf16<B_TRANSPOSED>(sums, a, b.descriptor, keep);
  }

  /// The same in f8e4m3, 32 deep.
  __device__ ISOKERN_INLINE void add_fp8(SharedFactor<> a, SharedFactor<> b, bool keep) {
    detail::wgmma_e4m3(sums, a.descriptor, b.descriptor, keep);
  }

  /// Starts a group: sums += a (64 x kDepth) times the transpose of b (COLUMNS x kDepth); if `first`, not +=
  /// but =.
  __device__ ISOKERN_INLINE void multiply(const bf16* a, const bf16* b, bool first) {
    const auto left = SharedFactor<>::at(a);
    const auto right = SharedFactor<>::at(b);
    begin_products();
#pragma unroll
    for (int k = 0; k < kDepth; k += 16)
      add(left.moved_by(k * sizeof(bf16)), right.moved_by(k * sizeof(bf16)), k > 0 || !first);
    commit_products();
  }

  /// Waits for all groups but the newest PENDING, none of which may be this tile's. The sums may then be
  /// read.
  template <int PENDING = 0>
  __device__ ISOKERN_INLINE void wait() {
    wait_for_products<PENDING>();
    pin();
  }

  /// Keeps the compiler from moving work on the sums past this point. It sees no link from them to a wait.
  __device__ ISOKERN_INLINE void pin() {
#pragma unroll
    for (int i = 0; i < COLUMNS / 2; ++i) asm volatile("" : "+f"(sums[i])::"memory");
  }

  /// Rounds the sums and stores them from the registers, for a warp whose 16 rows of c start at this corner.
  template <int M, int N>
  __device__ ISOKERN_INLINE void store(bf16* c, int row, int column) const {
    store_sums<M, N>(c, row, column, sums);
  }
};

/// Three warpgroups start with 168 registers a thread. One that only loads keeps the least that it may, and
/// the two that compute share the rest.
constexpr int kLoaderRegisters = 24;
constexpr int kWorkerRegisters = 240;

/// A warpgroup lowers its registers a thread to COUNT, so that others of the block may raise theirs. The
/// kernel needs `__launch_bounds__(threads, 1)`.
template <int COUNT>
__device__ inline void give_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(COUNT));
}

template <int COUNT>
__device__ inline void take_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(COUNT));
}

}  // namespace isokern
