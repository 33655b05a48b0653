// Nothing is sorted. A histogram of mass by distance from the greatest logit says in which bin a given mass
// lies. A token's rank is one number, made of its logit and its index, and that bin's ranks are divided again
// until one token is left. That is done twice: for the end of the nucleus, and for the random share of it.
// Masses are integers, so a bin is exactly the sum of its parts, in any order. Where sequences are few, a
// cluster shares each.
//@ BLOCK = 1024
//@ WIDTH = min(16 // itemsize(T), V & -V)
// Clusters of more than two cannot use every multiprocessor.
//@ FILLING = max(1, min(2, SMS // B), next_pow2(3 * SMS // (4 * B) + 1) // 2)
//@ CLUSTER = tune(min(8, MAX_CLUSTER, FILLING, next_pow2(cdiv(V, 4 * BLOCK))), 1, 2, 4, 8)
//@ INDEX_BITS = int(log2(next_pow2(V)))
//@ require(INDEX_BITS <= 22)
//@ constants(T, V, BLOCK, WIDTH, CLUSTER, INDEX_BITS)
//@ launch(sample, grid=[CLUSTER, B], block=BLOCK, cluster=CLUSTER, args=[logits, p, random, token])
#include <isokern/cluster.cuh>
#include <isokern/inline.cuh>
#include <isokern/pack.cuh>
#include <isokern/reduce.cuh>
#include <isokern/scan.cuh>

using namespace isokern;
using Rank = unsigned long long;
using Mass = unsigned long long;

/// Each thread looks after one bin. The coarse ones reach 32 below the greatest logit, where no mass is left.
constexpr int BINS = BLOCK;
constexpr float kBinsPerUnit = 32;

/// Less for a greater logit, and among equal ones for the earlier token.
__device__ inline Rank rank_of(float logit, int index) {
  const unsigned bits = __float_as_uint(logit + 0.0f);
  const unsigned falling = bits >> 31 ? bits : bits ^ 0x7fffffff;
  return Rank(falling >> (32 - 8 * sizeof(T))) << INDEX_BITS | index;
}

__device__ inline void sync_all() { CLUSTER > 1 ? cluster_sync() : __syncthreads(); }

template <typename Value>
__device__ inline const Value& in_part(const Value& own, int part) {
  return CLUSTER > 1 ? *in_block(&own, part) : own;
}

struct Bin {
  int number;
  Mass before, mass;
  int token;
};

/// Each block fills one with its own tokens. All threads of the cluster call every other function together.
class Histogram {
 public:
  __device__ void clear() {
    masses_[threadIdx.x] = 0;
    tokens_[threadIdx.x] = 0;
  }

  /// Shared memory adds only 32 bits in one instruction, so the carry is made by hand.
  __device__ void add(int bin, Mass mass) {
    unsigned* halves = reinterpret_cast<unsigned*>(&masses_[bin]);
    const unsigned low = unsigned(mass);
    const unsigned high = unsigned(mass >> 32) + (atomicAdd(halves, low) + low < low);
    if (high != 0) atomicAdd(halves + 1, high);
  }

  __device__ void add(int bin, Mass mass, int token) {
    add(bin, mass);
    atomicMax(&tokens_[bin], token);
  }

  /// Sums each run of 32 bins, so that a search need not read all the others' bins.
  __device__ void close() {
    __syncthreads();
    const Mass run = warp_reduce(masses_[threadIdx.x], [](Mass a, Mass b) { return a + b; });
    if (threadIdx.x % 32 == 0) runs_[threadIdx.x / 32] = run;
    sync_all();
  }

  /// The bin that holds the unit of mass `unit_of(total)`, counted from the first bin's.
  template <typename UnitOf>
  __device__ Bin holder_of(UnitOf unit_of) const {
    __shared__ Bin found;
    __syncthreads();
    if (threadIdx.x < 32) {
      const Prefix<Mass> runs = warp_scan(in_all(runs_[threadIdx.x]));
      const Mass unit = unit_of(runs.total);
      const int run = __popc(__ballot_sync(~0u, runs.before <= unit)) - 1;
      const int number = 32 * run + threadIdx.x;
      Bin own{number, __shfl_sync(~0u, runs.before, run), in_all(masses_[number]), 0};
#pragma unroll
      for (int part = 0; part < CLUSTER; ++part) own.token = max(own.token, in_part(tokens_[number], part));
      own.before += warp_scan(own.mass).before;
      if (own.before <= unit && unit - own.before < own.mass) found = own;
    }
    __syncthreads();
    return found;
  }

 private:
  __device__ static Mass in_all(const Mass& own) {
    Mass sum = 0;
#pragma unroll
    for (int part = 0; part < CLUSTER; ++part) sum += in_part(own, part);
    return sum;
  }

  Mass masses_[BINS];
  Mass runs_[BINS / 32];
  int tokens_[BINS];  // the last in each bin
};

/// While one of the fine histograms is filled, other blocks may still be searching the other.
__shared__ Histogram coarse, fine[2];

/// All threads of the cluster call each function together.
class Sequence {
 public:
  __device__ explicit Sequence(const T* logits) : logits_(logits) {
    __shared__ float own_top;
    float top = -INFINITY;
    each_token([&](float logit, int) { top = max_or_nan(top, logit); });
    top = group_reduce<BLOCK>(top, Max{});
    if (threadIdx.x == 0) own_top = top;
    coarse.clear();
    fine[0].clear();
    sync_all();
    top_ = warp_reduce<CLUSTER>(in_part(own_top, threadIdx.x % CLUSTER), Max{});
  }

  /// Otherwise every probability is NaN, and the first token stands first.
  __device__ bool has_mass() const { return isfinite(top_); }

  __device__ void fill_coarse_bins() const {
    each_token([&](float logit, int) {
      if (const Mass mass = mass_of(logit)) coarse.add(int(depth_of(logit)), mass);
    });
    coarse.close();
  }

  /// The bin of the one token that holds the unit of mass `unit_of(total)`.
  template <typename UnitOf>
  __device__ ISOKERN_INLINE Bin find(UnitOf unit_of) {
    __shared__ Mass unit;
    const Bin outer = coarse.holder_of([&](Mass total) {
      if (threadIdx.x == 0) unit = unit_of(total);
      return unit_of(total);
    });
    Rank first = rank_of(top_ - outer.number / kBinsPerUnit + kMargin, 0);
    Rank count = rank_of(top_ - (outer.number + 1) / kBinsPerUnit - kMargin, V - 1) - first + 1;
    for (Mass before = outer.before;;) {
      const int shift = count > BINS ? ilogb(double((count - 1) / BINS)) + 1 : 0;
      Histogram& own = fine[passes_ % 2];
      each_token([&](float logit, int token) {
        if (!(depth_of(logit) >= outer.number && depth_of(logit) < outer.number + 1)) return;
        const Rank place = rank_of(logit, token) - first;
        if (place < count && mass_of(logit) != 0) own.add(place >> shift, mass_of(logit), token);
      });
      own.close();
      fine[++passes_ % 2].clear();
      Bin found = own.holder_of([&](Mass) { return unit - before; });
      before = found.before += before;
      if (shift == 0 || found.mass == mass_of(float(logits_[found.token]))) return found;
      first += Rank(found.number) << shift;
      count = Rank(1) << shift;
    }
  }

 private:
  /// More than the rounding in depth_of() can move a logit past its bin's edge.
  static constexpr float kMargin = 0x1p-16f;

  __device__ float depth_of(float logit) const { return (top_ - logit) * kBinsPerUnit; }

  /// The likeliest token has 2 ^ 40. What is cut off all the others together is then below a float's
  /// rounding.
  __device__ Mass mass_of(float logit) const { return Mass(fast_exp2((logit - top_) * kLog2E) * 0x1p40f); }

  template <typename Visit>
  __device__ void each_token(Visit visit) const {
    constexpr int STRIDE = CLUSTER * BLOCK * WIDTH;
    constexpr int DEPTH = V < 4 * STRIDE ? (V + STRIDE - 1) / STRIDE : 4;
#pragma unroll 1
    for (int first = (blockIdx.x * BLOCK + threadIdx.x) * WIDTH; first < V; first += DEPTH * STRIDE) {
      Pack<T, WIDTH> packs[DEPTH];
#pragma unroll
      for (int k = 0; k < DEPTH; ++k)
        packs[k] = load_reused<WIDTH>(logits_ + min(first + k * STRIDE, V - WIDTH));
#pragma unroll
      for (int k = 0; k < DEPTH; ++k) {
        if (first + k * STRIDE >= V) break;
#pragma unroll
        for (int i = 0; i < WIDTH; ++i) visit(packs[k][i], first + k * STRIDE + i);
      }
    }
  }

  const T* logits_;
  float top_;
  int passes_ = 0;
};

/// The unit of mass that lies at this share of the first `mass`.
__device__ inline Mass unit_at(double share, Mass mass) {
  return min(Mass(fmax(share, 0.0) * double(mass)), mass - 1);
}

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    sample(const T* logits, const float* p, const float* random, long long* token) {
  const float own_p = p[blockIdx.y];
  const float own_random = random[blockIdx.y];
  Sequence sequence(logits + blockIdx.y * (long long)V);
  int chosen = 0;
  if (sequence.has_mass()) {
    sequence.fill_coarse_bins();
    const Bin last = sequence.find([&](Mass total) { return unit_at(own_p, total - 1); });
    chosen = sequence.find([&](Mass) { return unit_at(own_random, last.before + last.mass); }).token;
  }
  if (blockIdx.x == 0 && threadIdx.x == 0) token[blockIdx.y] = chosen;
  if (CLUSTER > 1) cluster_sync();  // Others may still be reading this block's shared memory.
}
