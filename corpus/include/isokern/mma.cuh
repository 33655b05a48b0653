// A warp's tensor-core product, and the loads and stores of its operands. All 32 lanes must call each.
// An 8 x 8 matrix of bf16 takes one register a lane: lane l holds row l / 4, columns 2 * (l % 4) and the
// next.
#pragma once
#include <cuda_bf16.h>

#include "async_copy.cuh"
#include "bits.cuh"
#include "inline.cuh"

namespace isokern {

using bf16 = __nv_bfloat16;

/// Two floats rounded to bf16, the first in the low half.
__device__ inline unsigned round_pair(float first, float second) {
  return bits_of(__floats2bfloat162_rn(first, second));
}

__device__ inline float first_of(unsigned pair) { return __uint_as_float(pair << 16); }
__device__ inline float second_of(unsigned pair) { return __uint_as_float(pair & 0xffff0000); }

/// Stores this lane's share of the 8 x 8 matrix with this corner in c, which is M x N with N even.
template <int M, int N>
__device__ inline void store_pair(__nv_bfloat16* c, int row, int column, float first, float second) {
  row += threadIdx.x % 32 / 4, column += threadIdx.x % 4 * 2;
  if (row < M && column < N)
    *reinterpret_cast<unsigned*>(c + row * (long long)N + column) = round_pair(first, second);
}

/// The sums of the j-th of several products.
template <int COUNT>
__device__ inline auto& four_sums(float (&sums)[COUNT], int j) {
  return reinterpret_cast<float(&)[4]>(sums[4 * j]);
}

/// Stores a warp's 16 rows of sums, of which each four are 8 columns, as mma_16x8x16() leaves them.
template <int M, int N, int COUNT>
__device__ ISOKERN_INLINE inline void store_sums(__nv_bfloat16* c, int row, int column,
                                                 const float (&sums)[COUNT]) {
#pragma unroll
  for (int i = 0; i < COUNT; i += 2)
    store_pair<M, N>(c, row + i / 2 % 2 * 8, column + i / 4 * 8, sums[i], sums[i + 1]);
}

/// Rounds such sums to pieces of 16 x 16. Each is then the first factor of a product, or ready for
/// store_matrices().
template <int COUNT>
__device__ ISOKERN_INLINE inline void round_sums(unsigned (&pieces)[COUNT / 8][4],
                                                 const float (&sums)[COUNT]) {
#pragma unroll
  for (int i = 0; i < COUNT / 2; ++i) pieces[i / 4][i % 4] = round_pair(sums[2 * i], sums[2 * i + 1]);
}

/// Four 8 x 8 matrices from shared memory. Lane l names the 16 aligned bytes of row l % 8 of matrix l / 8.
template <bool TRANSPOSE = false>
__device__ inline void load_matrices(unsigned (&matrices)[4], const void* row) {
#ifdef ISOKERN_HOST
  const int lane = isokern_host::lane();
  for (int i = 0; i < 4; ++i) {
    const auto element = [&](int down, int across) -> unsigned {
      return __shfl_sync(~0u, static_cast<const unsigned short*>(row), 8 * i + down)[across];
    };
    const int down = lane / 4, across = lane % 4 * 2;
    if constexpr (TRANSPOSE) {
      matrices[i] = element(across, down);
      matrices[i] |= element(across + 1, down) << 16;
    } else {
      matrices[i] = __shfl_sync(~0u, static_cast<const unsigned*>(row), 8 * i + down)[lane % 4];
    }
  }
  __syncwarp();
#else
  if constexpr (TRANSPOSE) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(matrices[0]), "=r"(matrices[1]), "=r"(matrices[2]), "=r"(matrices[3])
                 : "r"(shared_address(row))
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(matrices[0]), "=r"(matrices[1]), "=r"(matrices[2]), "=r"(matrices[3])
                 : "r"(shared_address(row))
                 : "memory");
  }
#endif
}

/// The reverse of load_matrices(). Needs sm_90.
__device__ inline void store_matrices(void* row, const unsigned (&matrices)[4]) {
#ifdef ISOKERN_HOST
  const int lane = isokern_host::lane();
  for (int i = 0; i < 4; ++i)
    __shfl_sync(~0u, static_cast<unsigned*>(row), 8 * i + lane / 4)[lane % 4] = matrices[i];
#else
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(row)),
               "r"(matrices[0]), "r"(matrices[1]), "r"(matrices[2]), "r"(matrices[3])
               : "memory");
#endif
}

/// sums (16 x 8, f32) += a (16 x 16) times the transpose of b (8 x 16). The matrices of `a` are its top left,
/// bottom left, top right and bottom right. Lane l gets columns 2 * (l % 4) and the next of row l / 4, then
/// those of row l / 4 + 8. Needs sm_80.
__device__ inline void mma_16x8x16(float (&sums)[4], const unsigned (&a)[4], unsigned b_left,
                                   unsigned b_right) {
#ifdef ISOKERN_HOST
  // Lanes read each other's stacks, which takes two switches of fiber where shuffles would take sixteen.
  const unsigned own[6] = {a[0], a[1], a[2], a[3], b_left, b_right};
  __shared__ const unsigned* of_thread[1024];
  const int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z), lane = thread % 32;
  of_thread[thread] = own;
  __syncwarp();
  const unsigned** of_lane = of_thread + thread - lane;
  for (int i = 0; i < 4; ++i) {
    for (int k = 0; k < 8; ++k) {
      const unsigned x = of_lane[lane / 4 * 4 + k % 4][i / 2 + k / 4 * 2];
      const unsigned y = of_lane[(lane % 4 * 2 + i % 2) * 4 + k % 4][4 + k / 4];
      sums[i] += first_of(x) * first_of(y) + second_of(x) * second_of(y);
    }
  }
  __syncwarp();
#else
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_left), "r"(b_right));
#endif
}

/// The same over 32 f8e4m3, of which a register has four. Before sm_89 they are widened, and either half of a
/// register goes where the other factor's does.
__device__ inline void mma_fp8_16x8x32(float (&sums)[4], const unsigned (&a)[4], unsigned b_left,
                                       unsigned b_right) {
#if __CUDA_ARCH__ >= 890
  asm("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_left), "r"(b_right));
#else
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const auto widen = [=](unsigned word) { return bits_of(fp8_pair(word, half)); };
    mma_16x8x16(sums, {widen(a[0]), widen(a[1]), widen(a[2]), widen(a[3])}, widen(b_left), widen(b_right));
  }
#endif
}

}  // namespace isokern
