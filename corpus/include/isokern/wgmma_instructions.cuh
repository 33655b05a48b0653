// The spellings of wgmma. PTX wants every register named, and the shape in the instruction's name, so each is
// a macro over the shapes. wgmma.cuh has the interface.
#pragma once
#include "inline.cuh"

// clang-format off
#define ISOKERN_NAMES_32 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15"
#define ISOKERN_NAMES_64 ISOKERN_NAMES_32 ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define ISOKERN_NAMES_96 ISOKERN_NAMES_64 ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47"
#define ISOKERN_NAMES_128 ISOKERN_NAMES_96 ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define ISOKERN_NAMES_160 ISOKERN_NAMES_128 ",%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79"
#define ISOKERN_NAMES_192 ISOKERN_NAMES_160 ",%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95"
#define ISOKERN_NAMES_224 ISOKERN_NAMES_192 ",%96,%97,%98,%99,%100,%101,%102,%103" \
                                            ",%104,%105,%106,%107,%108,%109,%110,%111"
#define ISOKERN_NAMES_256 ISOKERN_NAMES_224 ",%112,%113,%114,%115,%116,%117,%118,%119" \
                                            ",%120,%121,%122,%123,%124,%125,%126,%127"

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

// Each shape's columns, and the numbers of the seven operands that follow its sums.
#define ISOKERN_EACH_SHAPE(SPELL)                          \
  static_assert(COUNT % 16 == 0 && COUNT <= 128);          \
  SPELL(32, 16, 17, 18, 19, 20, 21, 22); \
  SPELL(64, 32, 33, 34, 35, 36, 37, 38); \
  SPELL(96, 48, 49, 50, 51, 52, 53, 54); \
  SPELL(128, 64, 65, 66, 67, 68, 69, 70); \
  SPELL(160, 80, 81, 82, 83, 84, 85, 86); \
  SPELL(192, 96, 97, 98, 99, 100, 101, 102); \
  SPELL(224, 112, 113, 114, 115, 116, 117, 118); \
  SPELL(256, 128, 129, 130, 131, 132, 133, 134)

#define ISOKERN_WGMMA(n, depth_and_types, keep)                                     \
  "{ .reg .pred keep; setp.ne.b32 keep, %" #keep ", 0;"                             \
  "  wgmma.mma_async.sync.aligned.m64n" #n depth_and_types " {" ISOKERN_NAMES_##n "}, "

namespace isokern::detail {

using Descriptor = unsigned long long;

template <bool A_TRANSPOSED, bool B_TRANSPOSED, int COUNT>
__device__ ISOKERN_INLINE inline void wgmma_bf16(float (&sums)[COUNT], Descriptor a, Descriptor b, int keep) {
#define ISOKERN_SPELL(n, KEEP, A, B, TA, TB, ...)                                                          \
  if constexpr (2 * COUNT == n)                                                                            \
    asm volatile(ISOKERN_WGMMA(n, "k16.f32.bf16.bf16", KEEP)                                               \
                 "%" #A ", %" #B ", keep, 1, 1, %" #TA ", %" #TB "; }"                                     \
                 : ISOKERN_SUMS_##n                                                                        \
                 : "r"(keep), "l"(a), "l"(b), "n"(int(A_TRANSPOSED)), "n"(int(B_TRANSPOSED)))
  ISOKERN_EACH_SHAPE(ISOKERN_SPELL);
#undef ISOKERN_SPELL
}

template <bool B_TRANSPOSED, int COUNT>
__device__ ISOKERN_INLINE inline void wgmma_bf16(float (&sums)[COUNT], const unsigned (&a)[4], Descriptor b,
                                                 int keep) {
#define ISOKERN_SPELL(n, KEEP, A0, A1, A2, A3, B, TB)                                                      \
  if constexpr (2 * COUNT == n)                                                                            \
    asm volatile(ISOKERN_WGMMA(n, "k16.f32.bf16.bf16", KEEP)                                               \
                 "{%" #A0 ", %" #A1 ", %" #A2 ", %" #A3 "}, %" #B ", keep, 1, 1, %" #TB "; }"              \
                 : ISOKERN_SUMS_##n                                                                        \
                 : "r"(keep), "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"(int(B_TRANSPOSED)))
  ISOKERN_EACH_SHAPE(ISOKERN_SPELL);
#undef ISOKERN_SPELL
}

template <int COUNT>
__device__ ISOKERN_INLINE inline void wgmma_e4m3(float (&sums)[COUNT], Descriptor a, Descriptor b, int keep) {
#define ISOKERN_SPELL(n, KEEP, A, B, ...)                                                                  \
  if constexpr (2 * COUNT == n)                                                                            \
    asm volatile(ISOKERN_WGMMA(n, "k32.f32.e4m3.e4m3", KEEP) "%" #A ", %" #B ", keep, 1, 1; }"             \
                 : ISOKERN_SUMS_##n : "r"(keep), "l"(a), "l"(b))
  ISOKERN_EACH_SHAPE(ISOKERN_SPELL);
#undef ISOKERN_SPELL
}

}  // namespace isokern::detail
// clang-format on
