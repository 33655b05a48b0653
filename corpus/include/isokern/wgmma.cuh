// The tensor-core product of a warpgroup: four consecutive warps, the first of them a multiple of four. It
// reads its operands from shared memory, and runs while the warps go on. Needs sm_90a, and has no host twin.
#pragma once
#include "inline.cuh"
#include "mma.cuh"

namespace isokern {

using bf16 = __nv_bfloat16;

/// The length of an operand's rows in shared memory: 128 bytes, swizzled. Its first row is aligned to 1024.
constexpr int kDepth = 64;

/// The warp's number in the block, in a form that the compiler knows to be the same in every lane.
__device__ inline int uniform_warp() { return __shfl_sync(~0u, threadIdx.x / 32, 0); }

/// 64 x COLUMNS sums, with COLUMNS a multiple of 32 up to 256. Each warp holds 16 rows, and `sums[4 * j]`
/// to `sums[4 * j + 3]` are columns 8 * j to 8 * j + 7 of them, laid out as by mma_16x8x16().
template <int COLUMNS>
class WarpgroupTile {
 public:
  alignas(16) float sums[COLUMNS / 2];

  /// Starts sums += a (64 x kDepth) times the transpose of b (COLUMNS x kDepth); if `first`, = and not +=.
  __device__ ISOKERN_INLINE void multiply(const bf16* a, const bf16* b, bool first) {
    const unsigned long long left = describe(a), right = describe(b);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    // An instruction goes 16 deep, which is two of a descriptor's units of 16 bytes.
#pragma unroll
    for (int k = 0; k < kDepth / 16; ++k) issue(left + 2 * k, right + 2 * k, k > 0 || !first);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  }

  /// Waits for all but the newest PENDING calls of multiply(). The sums may be read only when none is left.
  template <int PENDING = 0>
  __device__ void wait() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
    if constexpr (PENDING == 0) {
      // The compiler sees no link from the wait to the sums, and could move their uses above it.
#pragma unroll
      for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
    }
  }

  /// Rounds the sums and stores them from the registers, for a warp whose 16 rows of c start at this corner.
  template <int M, int N>
  __device__ void store(bf16* c, int row, int column) const {
#pragma unroll
    for (int i = 0; i < COLUMNS / 2; i += 2)
      store_pair<M, N>(c, row + i / 2 % 2 * 8, column + i / 4 * 8, sums[i], sums[i + 1]);
  }

 private:
  __device__ static unsigned long long describe(const bf16* tile) {
    constexpr unsigned long long kSwizzle128 = 1ULL << 62, kEightRowsApart = (1024ULL / 16) << 32;
    return kSwizzle128 | kEightRowsApart | 1 << 16 | (shared_address(tile) & 0x3ffff) / 16;
  }

  // PTX wants every register named, and the shape in the instruction's name.
  // clang-format off
#define ISOKERN_NAMES_32 "%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18"
#define ISOKERN_NAMES_64 ISOKERN_NAMES_32 ",%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34"
#define ISOKERN_NAMES_96 ISOKERN_NAMES_64 ",%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50"
#define ISOKERN_NAMES_128 ISOKERN_NAMES_96 ",%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63,%64,%65,%66"
#define ISOKERN_NAMES_160 ISOKERN_NAMES_128 ",%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79,%80,%81,%82"
#define ISOKERN_NAMES_192 ISOKERN_NAMES_160 ",%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95,%96,%97,%98"
#define ISOKERN_NAMES_224 ISOKERN_NAMES_192 ",%99,%100,%101,%102,%103,%104,%105,%106" \
                                            ",%107,%108,%109,%110,%111,%112,%113,%114"
#define ISOKERN_NAMES_256 ISOKERN_NAMES_224 ",%115,%116,%117,%118,%119,%120,%121,%122" \
                                            ",%123,%124,%125,%126,%127,%128,%129,%130"
#define ISOKERN_FOUR(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define ISOKERN_SIXTEEN(i) ISOKERN_FOUR(i), ISOKERN_FOUR(i + 4), ISOKERN_FOUR(i + 8), ISOKERN_FOUR(i + 12)
#define ISOKERN_SUMS_32 ISOKERN_SIXTEEN(0)
#define ISOKERN_SUMS_64 ISOKERN_SUMS_32, ISOKERN_SIXTEEN(16)
#define ISOKERN_SUMS_96 ISOKERN_SUMS_64, ISOKERN_SIXTEEN(32)
#define ISOKERN_SUMS_128 ISOKERN_SUMS_96, ISOKERN_SIXTEEN(48)
#define ISOKERN_SUMS_160 ISOKERN_SUMS_128, ISOKERN_SIXTEEN(64)
#define ISOKERN_SUMS_192 ISOKERN_SUMS_160, ISOKERN_SIXTEEN(80)
#define ISOKERN_SUMS_224 ISOKERN_SUMS_192, ISOKERN_SIXTEEN(96)
#define ISOKERN_SUMS_256 ISOKERN_SUMS_224, ISOKERN_SIXTEEN(112)
#define ISOKERN_WGMMA(n)                                                             \
  if constexpr (COLUMNS == n)                                                        \
    asm volatile("{ .reg .pred add; setp.ne.b32 add, %2, 0;"                         \
                 "  wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.bf16.bf16"        \
                 "  {" ISOKERN_NAMES_##n "}, %0, %1, add, 1, 1, 0, 0; }"             \
                 : "+l"(a), "+l"(b), "+r"(add), ISOKERN_SUMS_##n)

  /// The first three operands are declared as written only so that their numbers are the same in every shape.
  __device__ void issue(unsigned long long a, unsigned long long b, int add) {
    static_assert(COLUMNS % 32 == 0 && COLUMNS <= 256);
    ISOKERN_WGMMA(32); ISOKERN_WGMMA(64); ISOKERN_WGMMA(96); ISOKERN_WGMMA(128);
    ISOKERN_WGMMA(160); ISOKERN_WGMMA(192); ISOKERN_WGMMA(224); ISOKERN_WGMMA(256);
  }
  // clang-format on
};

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
