// For GPUs other than Hopper: naive's two kernels, on the tensor cores. In both, a warp keeps the gradients
// of 16 tokens in registers while tiles of the other side pass by, so nothing is added in memory.
//@ require(ARCH >= 80)
//@ require(D == 64 or D == 128)
//@ OWN = 64
//@ PASSING = 32
//@ SHARED = 2 * (OWN + 2 * PASSING) * (D + 8) * 2
//@ constants(S, D, CAUSAL, OWN, PASSING, G=H // KV)
//@ mean_slopes = scratch(f32, [B * H, S])
//@ launch(of_queries, grid=[cdiv(S, OWN), B * H], block=2 * OWN, shared=SHARED,
//@        args=[dy, q, k, v, y, lse, mean_slopes, dq])
//@ launch(of_keys, grid=[cdiv(S, OWN), B * KV], block=2 * OWN, shared=SHARED,
//@        args=[dy, q, k, v, lse, mean_slopes, dk, dv])
#include <isokern/mma.cuh>
#include <isokern/pack.cuh>
#include <isokern/reduce.cuh>
#include <isokern/shared.cuh>

using namespace isokern;

/// Rows are padded by 16 bytes, so that eight of them lie in different banks.
using Row = bf16[D + 8];

/// Queries and dy, or keys and values. The product of the two sides' first is the scores, and that of their
/// second the slopes.
template <int TOKENS>
struct Side {
  Row first[TOKENS], second[TOKENS];

  __device__ void start_copy(const bf16* firsts, const bf16* seconds, long long head, int top) {
#pragma unroll
    for (int i = 8 * threadIdx.x; i < TOKENS * D; i += 8 * 2 * OWN) {
      const int token = top + i / D;
      const long long at = (head * S + min(token, S - 1)) * D + i % D;
      copy_async<16>(&first[i / D][i % D], firsts + at, token < S);
      copy_async<16>(&second[i / D][i % D], seconds + at, token < S);
    }
    commit_copies();
  }
};

struct Shared {
  Side<OWN> own;
  Side<PASSING> passing[2];
};

/// A value for each pair of a warp's 16 tokens and the passing ones.
struct Pairs {
  float values[PASSING / 2] = {};

  __device__ static int own_token(int i) {
    return threadIdx.x / 32 * 16 + i / 2 % 2 * 8 + threadIdx.x % 32 / 4;
  }
  __device__ static int passing_token(int i) { return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2; }

  __device__ ISOKERN_INLINE Pairs(const Row* own, const Row* passing) {
    const int lane = threadIdx.x % 32;
#pragma unroll 2
    for (int d = 0; d < D; d += 16) {
      unsigned a[4];
      load_matrices(a, &own[threadIdx.x / 32 * 16 + lane % 16][d + lane / 16 * 8]);
#pragma unroll
      for (int j = 0; j < PASSING / 16; ++j) {
        unsigned b[4];
        load_matrices(b, &passing[16 * j + lane / 16 * 8 + lane % 8][d + lane / 8 % 2 * 8]);
        mma_16x8x16(four_sums(values, 2 * j), a, b[0], b[1]);
        mma_16x8x16(four_sums(values, 2 * j + 1), a, b[2], b[3]);
      }
    }
  }

  /// Adds these values times the passing rows.
  __device__ ISOKERN_INLINE void weigh(const Row* passing, float (&sums)[D / 2]) const {
    const int lane = threadIdx.x % 32;
    unsigned pieces[PASSING / 16][4];
    round_sums(pieces, values);
#pragma unroll
    for (int i = 0; i < PASSING / 16 * D / 16; ++i) {
      const int j = i / (D / 16), d = i % (D / 16);
      unsigned b[4];
      load_matrices<true>(b, &passing[16 * j + lane % 16][16 * d + lane / 16 * 8]);
      mma_16x8x16(four_sums(sums, 2 * d), pieces[j], b[0], b[1]);
      mma_16x8x16(four_sums(sums, 2 * d + 1), pieces[j], b[2], b[3]);
    }
  }
};

/// Turns a score into its weight, and its slope into the score's gradient.
__device__ inline void differentiate(float& score, float& slope, int query, int key, float lse,
                                     float mean_slope) {
  const bool is_seen = query < S && key < S && (!CAUSAL || key <= query);
  score = is_seen ? fast_exp2(fmaf(score, kLog2E / sqrtf(D), -kLog2E * lse)) : 0;
  slope = is_seen ? score * (slope - mean_slope) : 0;
}

/// Calls `visit(step, tile)` for each step, while `start_copy(step, tile)` has begun on the next.
template <typename Start, typename Visit>
__device__ ISOKERN_INLINE inline void each_passing(Shared& shared, int steps, Start start_copy, Visit visit) {
  start_copy(0, shared.passing[0]);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    wait_for_copies();
    __syncthreads();
    if (step + 1 < steps) start_copy(step + 1, shared.passing[(step + 1) % 2]);
    visit(step, shared.passing[step % 2]);
  }
}

__device__ ISOKERN_INLINE inline void store(bf16* matrix, int top, float (&sums)[D / 2], float factor) {
#pragma unroll
  for (float& sum : sums) sum *= factor;
  store_sums<S, D>(matrix + blockIdx.y * (long long)(S * D), top + threadIdx.x / 32 * 16, 0, sums);
}

/// By the four lanes that have this row.
__device__ inline float dot_of_rows(const bf16* a, const bf16* b) {
  float sum = 0;
#pragma unroll
  for (int d = 0; d < D; d += 32) {
    const auto from_a = load_reused<8>(a + d + threadIdx.x % 4 * 8);
    const auto from_b = load_reused<8>(b + d + threadIdx.x % 4 * 8);
#pragma unroll
    for (int i = 0; i < 8; ++i) sum += from_a[i] * from_b[i];
  }
  return warp_reduce<4>(sum, Sum{});
}

extern "C" __global__ void __launch_bounds__(2 * OWN)
    of_queries(const bf16* dy, const bf16* q, const bf16* k, const bf16* v, const bf16* y, const float* lse,
               float* mean_slopes, bf16* dq) {
  Shared& shared = *dynamic_shared<Shared>();
  const long long head = blockIdx.y;
  const int top = (gridDim.x - 1 - blockIdx.x) * OWN;  // The longest rows start first.
  shared.own.start_copy(q, dy, head, top);
  float logs[2], means[2];
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const int query = top + Pairs::own_token(2 * i);
    const long long row = head * S + min(query, S - 1);
    logs[i] = lse[row];
    means[i] = dot_of_rows(dy + row * D, y + row * D);
    if (query < S && threadIdx.x % 4 == 0) mean_slopes[row] = means[i];
  }

  float sums[D / 2] = {};
  const int end = CAUSAL ? min(top + OWN, S) : S;
  each_passing(
      shared, (end + PASSING - 1) / PASSING,
      [&](int step, Side<PASSING>& keys) { keys.start_copy(k, v, head / G, step * PASSING); },
      [&](int step, const Side<PASSING>& keys) {
        Pairs scores(shared.own.first, keys.first);
        Pairs slopes(shared.own.second, keys.second);
#pragma unroll
        for (int i = 0; i < PASSING / 2; ++i) {
          differentiate(scores.values[i], slopes.values[i], top + Pairs::own_token(i),
                        step * PASSING + Pairs::passing_token(i), logs[i / 2 % 2], means[i / 2 % 2]);
        }
        slopes.weigh(keys.first, sums);
      });
  store(dq, top, sums, 1 / sqrtf(D));
}

extern "C" __global__ void __launch_bounds__(2 * OWN)
    of_keys(const bf16* dy, const bf16* q, const bf16* k, const bf16* v, const float* lse,
            const float* mean_slopes, bf16* dk, bf16* dv) {
  Shared& shared = *dynamic_shared<Shared>();
  const int top = blockIdx.x * OWN;
  shared.own.start_copy(k, v, blockIdx.y, top);

  // The steps go through all heads of the group at each tile of queries.
  const int start = CAUSAL ? top : 0;
  const auto head_at = [](int step) { return blockIdx.y * (long long)G + step % G; };
  const auto top_at = [&](int step) { return start + step / G * PASSING; };
  float key_sums[D / 2] = {};
  float value_sums[D / 2] = {};
  each_passing(
      shared, (S - start + PASSING - 1) / PASSING * G,
      [&](int step, Side<PASSING>& queries) { queries.start_copy(q, dy, head_at(step), top_at(step)); },
      [&](int step, const Side<PASSING>& queries) {
        Pairs scores(shared.own.first, queries.first);
        Pairs slopes(shared.own.second, queries.second);
#pragma unroll
        for (int i = 0; i < PASSING / 2; ++i) {
          const int query = top_at(step) + Pairs::passing_token(i);
          const long long row = head_at(step) * S + min(query, S - 1);
          differentiate(scores.values[i], slopes.values[i], query, top + Pairs::own_token(i), lse[row],
                        mean_slopes[row]);
        }
        scores.weigh(queries.second, value_sums);
        slopes.weigh(queries.first, key_sums);
      });
  store(dk, top, key_sums, 1 / sqrtf(D));
  store(dv, top, value_sums, 1);
}
