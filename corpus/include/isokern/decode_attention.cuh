// One new token's attention, with up to eight query heads to each head of the cache.
//
// Plain arithmetic would cost each key and value an instruction for every query head, which is more than the
// memory leaves time for, so both products are on the tensor cores. A sum's terms may come in any order. So
// whichever 16 bytes a lane loads are declared to be its operands, and the cache never enters shared memory.
#pragma once
#include "chain.cuh"
#include "cluster_reduce.cuh"
#include "inline.cuh"
#include "math.cuh"
#include "mma.cuh"
#include "pack.cuh"
#include "reduce.cuh"

namespace isokern {

/// One element of the result over some of the keys, and the log2 of the weight that those keys have in all.
struct alignas(8) Attended {
  float level, value;
};

/// Over `part(i)` for each i below COUNT, shared among LANES neighbouring lanes.
template <int COUNT, int LANES = 1, typename Part>
__device__ inline Attended merge_attended(Part part) {
  Attended own[(COUNT + LANES - 1) / LANES];
  float top = -INFINITY;
#pragma unroll
  for (int k = 0; k * LANES < COUNT; ++k) {
    const int i = k * LANES + threadIdx.x % LANES;
    own[k] = i < COUNT ? part(i) : Attended{-INFINITY, 0};
    top = fmaxf(top, own[k].level);
  }
  top = warp_reduce<LANES>(top, Max{});
  Floats<2> sums{};
#pragma unroll
  for (const Attended& one : own) {
    const float weight = fast_exp2(one.level - top);
    sums = Sum{}(sums, Floats<2>{weight, weight * one.value});
  }
  sums = warp_reduce<LANES>(sums, Sum{});
  return {top + __log2f(sums[0]), sums[1] * fast_reciprocal(sums[0])};
}

/// The rows of the cache from `first` on, of which only those up to `last` count.
struct KeyRun {
  int first, last;
};

/// A warp's running softmax, 16 keys at a time. Scores belong to the quad of lanes with their head's number.
/// Tensor cores take bf16, so for an f32 query, it and the weights are each the sum of two TERMS. Unless it
/// is RAGGED, all 16 keys of every run count.
template <typename Query, int HEADS, int D, bool RAGGED>
class WarpAttention {
 public:
  static constexpr int KEYS = 16;

  /// Starts the loads of the first keys before anything else.
  __device__ WarpAttention(const Query* query, const __nv_bfloat16* keys, const __nv_bfloat16* values,
                           KeyRun first)
      : all_keys_(keys + place() * 8), all_values_(values + quad() * 8) {
    load_keys(first);
    load_values(first);
    begin(query);
  }

  /// Forgets the keys taken in so far, but not those on their way.
  __device__ ISOKERN_INLINE void begin(const Query* query) {
#pragma unroll
    for (int j = 0; j < D / 32; ++j) load_query(query + min(quad(), HEADS - 1) * D + j * 32 + place() * 8, j);
#pragma unroll
    for (int i = 0; i < D / 4; ++i) sums_[i / 16][i / 4 % 4][i % 4] = 0;
    top_ = -INFINITY;
    total_ = 0;
  }

  /// Takes in the run that was loaded last. Registers that fall free are at once refilled from `next`, if
  /// any.
  __device__ ISOKERN_INLINE void step(KeyRun run, KeyRun next, bool more) {
    Floats<4> scores = score();
    if (more) load_keys(next);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (RAGGED && run.first + own_key(i) > run.last) scores[i] = -INFINITY;
    }
    accumulate(weigh(scores));
    if (more) load_values(next);
  }

  /// Leaves each head's weighted sums, and as its `value` what they are yet to be multiplied by.
  __device__ void finish(float (&sums)[HEADS][D + 4], Attended (&scales)[HEADS]) const {
    const float total = warp_reduce<4>(total_, Sum{});
    if (place() == 0 && quad() < HEADS)
      scales[quad()] = {top_ * scale() + __log2f(total), total > 0 ? fast_reciprocal(total) : 0};
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      if (2 * place() + h >= HEADS) continue;
#pragma unroll
      for (int j = 0; j < D / 64; ++j) {
        store_pack<8>(&sums[2 * place() + h][j * 64 + quad() * 8],
                      [&](int i) { return sums_[j][i / 2][i % 2 * 2 + h]; });
      }
    }
  }

 private:
  static_assert(HEADS <= 8, "a warp has only eight quads, one for each head");
  static_assert(D % 64 == 0, "the eight quads load 64 elements of a value at a time");
  static constexpr int TERMS = sizeof(Query) / 2;

  __device__ static int quad() { return threadIdx.x % 32 / 4; }
  __device__ static int place() { return threadIdx.x % 4; }
  __device__ static int own_key(int i) { return i / 2 * 8 + place() * 2 + i % 2; }
  __device__ static float scale() { return kLog2E / sqrtf(D); }

  /// A pack of the row that lies `step` after `row`. Past the end it reads the last row, whose weight is then
  /// 0.
  __device__ static void load(unsigned (&words)[4], const __nv_bfloat16* column, int row, int step,
                              int last) {
    const auto pack = load_once<8>(RAGGED ? column + min(row + step, last) * D : column + row * D + step * D);
    memcpy(words, &pack, sizeof pack);
  }

  __device__ void load_keys(KeyRun run) {
#pragma unroll
    for (int i = 0; i < D / 16; ++i) {
      const int half = i / (D / 32), j = i % (D / 32);
      load(keys_[half][j], all_keys_ + j * 32, run.first + quad(), half * 8, run.last);
    }
  }

  __device__ void load_values(KeyRun run) {
#pragma unroll
    for (int i = 0; i < D / 16; ++i) {
      const int key = i / (D / 64), j = i % (D / 64);
      load(values_[j][key], all_values_ + j * 64, run.first + place() * 2, key / 2 * 8 + key % 2, run.last);
    }
  }

  /// Rounds two floats to bf16, and then what that left over.
  __device__ static unsigned term_of(float first, float second, int term) {
    const unsigned pair = round_pair(first, second);
    return term == 0 ? pair : round_pair(first - first_of(pair), second - second_of(pair));
  }

  /// Heads fill only half of an operand's 16 rows, so the lower half holds the lane's other four elements.
  __device__ void load_query(const Query* from, int j) {
    const auto pack = load_written<8>(from);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int word = i % 2 * 2 + i / 2;
      if constexpr (TERMS == 1) {
        memcpy(&query_[0][j][i], &pack.items[2 * word], 4);
      } else {
        for (int t = 0; t < TERMS; ++t) query_[t][j][i] = term_of(pack[2 * word], pack[2 * word + 1], t);
      }
    }
  }

  __device__ Floats<4> score() const {
    Floats<4> scores;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      float upper[4] = {}, lower[4] = {};
#pragma unroll
      for (int i = 0; i < TERMS * D / 32; ++i) {
        const int j = i / TERMS;
        mma_16x8x16(upper, query_[i % TERMS][j], keys_[half][j][0], keys_[half][j][1]);
        mma_16x8x16(lower, query_[i % TERMS][j], keys_[half][j][2], keys_[half][j][3]);
      }
      scores[2 * half] = upper[0] + lower[2];
      scores[2 * half + 1] = upper[1] + lower[3];
    }
    return scores;
  }

  /// Turns scores into weights relative to the greatest so far, and shrinks the earlier sums to match.
  __device__ Floats<4> weigh(Floats<4> scores) {
    const float own_top = fmaxf(fmaxf(scores[0], scores[1]), fmaxf(scores[2], scores[3]));
    const float top = fmaxf(top_, warp_reduce<4>(own_top, Max{}));
    const float shrink = fast_exp2((top_ - top) * scale());
    top_ = top;
    total_ *= shrink;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      scores[i] = fast_exp2((scores[i] - top) * scale());
      total_ += scores[i];
    }
    // A lane's sums belong to other heads than its scores, so their factors come from those heads' quads.
    const float of_head[2] = {__shfl_sync(~0u, shrink, 8 * place()),
                              __shfl_sync(~0u, shrink, 8 * place() + 4)};
#pragma unroll
    for (int i = 0; i < D / 4; ++i) sums_[i / 16][i / 4 % 4][i % 4] *= of_head[i % 2];
    return scores;
  }

  /// The sums are transposed, elements down and heads across, since the weights then lie where they are
  /// needed.
  __device__ void accumulate(Floats<4> weights) {
    constexpr unsigned kLowHalves = 0x5410;
    constexpr unsigned kHighHalves = 0x7632;
#pragma unroll
    for (int i = 0; i < D / 16; ++i) {
      const auto& v = values_[i / 4];
      const int w = i % 4;
      const unsigned columns[4] = {
          __byte_perm(v[0][w], v[1][w], kLowHalves), __byte_perm(v[0][w], v[1][w], kHighHalves),
          __byte_perm(v[2][w], v[3][w], kLowHalves), __byte_perm(v[2][w], v[3][w], kHighHalves)};
#pragma unroll
      for (int t = 0; t < TERMS; ++t)
        mma_16x8x16(sums_[i / 4][w], columns, term_of(weights[0], weights[1], t),
                    term_of(weights[2], weights[3], t));
    }
  }

  // This lane's columns of the cache.
  const __nv_bfloat16* all_keys_;
  const __nv_bfloat16* all_values_;

  // The tensor cores' operands, as pairs of bf16.
  unsigned query_[TERMS][D / 32][4];
  unsigned keys_[2][D / 32][4];
  unsigned values_[D / 64][4][4];

  // The softmax so far: the weighted values, the greatest score, and the sum of this lane's weights.
  float sums_[D / 64][4][4];
  float top_;
  float total_;
};

/// On a grid of [parts, cache heads], with CHUNK keys to a part. In a cluster, each block merges a slice of
/// the parts. Otherwise, if there are several, they go to `parts`, for a launch of merge_parts().
template <int HEADS, int D, int LENGTH, int CHUNK, int WARPS, bool CLUSTERED, typename Query>
__device__ ISOKERN_INLINE inline void attend(const Query* queries, const __nv_bfloat16* keys,
                                             const __nv_bfloat16* values, Attended* parts, Query* y) {
  using Warp = WarpAttention<Query, HEADS, D, LENGTH % 16 != 0>;
  constexpr int PARTS = (LENGTH + CHUNK - 1) / CHUNK;
  constexpr int SIZE = HEADS * D;
  constexpr int SLICE = (SIZE + PARTS - 1) / PARTS;
  constexpr int STRIDE = WARPS * Warp::KEYS;
  constexpr int BLOCK = 32 * WARPS;
  __shared__ __align__(16) float sums[WARPS][HEADS][D + 4];
  __shared__ Attended scales[WARPS][HEADS];
  __shared__ Attended inbox[CLUSTERED ? PARTS : 1][CLUSTERED ? SLICE : 1];
  __shared__ Mbarrier received;
  const int part = blockIdx.x;
  const int warp = threadIdx.x / 32;
  const int end = min((part + 1) * CHUNK, LENGTH);
  const long long group = blockIdx.y;
  y += group * SIZE;

  // The warps take turns through the part's keys. A cluster sets up its barrier during the first loads.
  int first = part * CHUNK + warp * Warp::KEYS;
  Warp own(queries + group * SIZE, keys + group * LENGTH * D, values + group * LENGTH * D,
           {first < end ? first : 0, LENGTH - 1});
  if (CLUSTERED) {
    if (threadIdx.x == 0) {
      received.init(1);
      publish_barriers();
      received.arrive_expecting(PARTS * max(0, min(SLICE, SIZE - part * SLICE)) * sizeof(Attended));
    }
    cluster_arrive_relaxed();
  }
#pragma unroll 1
  for (; first < end; first += STRIDE)
    own.step({first, LENGTH - 1}, {first + STRIDE, LENGTH - 1}, CHUNK > STRIDE && first + STRIDE < end);
  own.finish(sums[warp], scales[warp]);
  __syncthreads();

  // Merge the warps. Each element goes to the block that owns its slice, to `parts`, or straight to y.
  if (CLUSTERED) cluster_wait();
#pragma unroll
  for (int k = 0; k * BLOCK < SIZE; ++k) {
    const unsigned at = k * BLOCK + threadIdx.x;
    const unsigned head = at / D;
    if (at >= SIZE) break;
    const Attended merged = merge_attended<WARPS>([&](int w) {
      return Attended{scales[w][head].level, scales[w][head].value * sums[w][head][at % D]};
    });
    if constexpr (CLUSTERED) {
      detail::send(merged, &inbox[part][at % SLICE], received, at / SLICE);
    } else if constexpr (PARTS > 1) {
      parts[(group * PARTS + part) * SIZE + at] = merged;
    } else {
      y[at] = Query(merged.value);
    }
  }

  // Merge the cluster's parts of this block's slice.
  if constexpr (CLUSTERED) {
#ifdef ISOKERN_HOST
    cluster_sync();  // There a block that spins would never let the others run.
#endif
    received.wait(0);
    for (int at = threadIdx.x; at < SLICE && part * SLICE + at < SIZE; at += BLOCK)
      y[part * SLICE + at] = Query(merge_attended<PARTS>([&](int p) { return inbox[p][at]; }).value);
  }
}

/// By LANES neighbouring threads. Each cache head has SIZE elements of the result.
template <int SIZE, int PARTS, int LANES, typename T>
__device__ inline void merge_element(const Attended* parts, T* y, unsigned at) {
  parts += at / SIZE * (PARTS * SIZE) + at % SIZE;
  const Attended merged = merge_attended<PARTS, LANES>([&](int p) { return parts[p * SIZE]; });
  if (threadIdx.x % LANES == 0) y[at] = T(merged.value);
}

/// With LANES threads of the grid for each element.
template <int SIZE, int PARTS, int LANES, typename T>
__device__ inline void merge_parts(const Attended* parts, T* y) {
  merge_element<SIZE, PARTS, LANES>(parts, y, (blockIdx.x * blockDim.x + threadIdx.x) / LANES);
}

}  // namespace isokern
