// A block keeps 128 keys and values, and their gradients in registers, while tiles of queries pass by.
// Everything is computed transposed, keys down and queries across, so that the weights and the scores'
// gradients are the first factors of the next products as they lie. Only dq needs both warpgroups' gradients,
// through shared memory. It is computed a step late, so that neither waits for the other, and added to sums
// in f32.
//@ gpu_only()
//@ defer_to(mma, when=ARCH != 90)
//@ arch(sm_90a)
//@ require(D == 64 or D == 128)
//
// A tile of queries makes two squares of dq, 64 x 64, one for each warpgroup.
//@ KEYS = 128
//@ ROWS = 2 * 64 * 64 // D
//@ ROW_TILES = cdiv(S, ROWS)
//@ KEY_TILES = cdiv(S, KEYS)
//@ constants(S, D, CAUSAL, KEYS, ROWS, ROW_TILES, KEY_TILES, G=H // KV, GROUPS=B * KV)
//
// Find each query's statistics, and clear the sums.
//@ statistics = scratch(f32, [B * H, ROW_TILES, 2, ROWS])
//@ dq_sums = scratch(f32, [B * H, ROW_TILES, ROWS * D])
//@ launch(prepare, grid=[ROW_TILES, B * H], block=256, args=[dy, y, lse, statistics, dq_sums])
//
// The gradients. Causal tiles are ranked within sections of at least two waves, which is enough to even them
// out.
//@ WAVES = tune(2, 1, 4)
//@ SECTION = cdiv(B * KV, max(1, B * KV * KEY_TILES // (WAVES * SMS))) if CAUSAL == 1 else 1
//@ STAGES = tune(3, 2)
//@ constants(SECTION, STAGES, MAX_SHARED)
//@ map_q = tma(view(q, [-1, S, D]), box=[1, ROWS, 64], swizzle=128)
//@ map_dy = tma(view(dy, [-1, S, D]), box=[1, ROWS, 64], swizzle=128)
//@ map_k = tma(view(k, [-1, S, D]), box=[1, KEYS, 64], swizzle=128)
//@ map_v = tma(view(v, [-1, S, D]), box=[1, KEYS, 64], swizzle=128)
//@ launch(gradients, grid=B * KV * KEY_TILES, block=384, shared=MAX_SHARED, overlap=True,
//@        args=[map_q, map_dy, map_k, map_v, statistics, dq_sums, dk, dv])
//
// Round the sums.
//@ launch(finish, grid=[ROW_TILES, B * H], block=512, overlap=True, args=[dq_sums, dq])
#include <isokern/chain.cuh>
#include <isokern/panels.cuh>
#include <isokern/reduce.cuh>
#include <isokern/ring.cuh>
#include <isokern/tile_order.cuh>

using namespace isokern;
using Map = const TensorMap;

constexpr int WARPS = 8;

/// Of a tile of queries. A score's gradient is its weight times (slope - mean slope), where its slope is dy .
/// value.
struct Statistics {
  float levels[ROWS];  // the log2 of what the weights are divided by
  float mean_slopes[ROWS];
};

/// A tile's sums lie as the warpgroups hold them, so that each addition to them covers whole cache lines.
struct TileSums {
  float4 of[2][64 / 8][128];  // the square, its eight columns, and the thread
};

__device__ inline long long own_tile() { return blockIdx.y * (long long)ROW_TILES + blockIdx.x; }

extern "C" __global__ void __launch_bounds__(256)
    prepare(const bf16* dy, const bf16* y, const float* lse, Statistics* statistics, TileSums* dq_sums) {
  constexpr int LANES = D / 8;
  constexpr int PASSES = ROWS * LANES / 256;
  let_next_start();
  const auto row_in = [](int pass) { return (pass * 256 + threadIdx.x) / LANES; };
  Pack<bf16, 8> gradients[PASSES], results[PASSES];
  float logs[PASSES];
#pragma unroll
  for (int pass = 0; pass < PASSES; ++pass) {
    const long long row = blockIdx.y * (long long)S + min(blockIdx.x * ROWS + row_in(pass), S - 1u);
    gradients[pass] = load_reused<8>(dy + row * D + threadIdx.x % LANES * 8);
    results[pass] = load_once<8>(y + row * D + threadIdx.x % LANES * 8);
    logs[pass] = lse[row];
  }
#pragma unroll
  for (int i = 0; i < ROWS * D / 4; i += 256)
    reinterpret_cast<float4*>(dq_sums + own_tile())[i + threadIdx.x] = {};
#pragma unroll
  for (int pass = 0; pass < PASSES; ++pass) {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) sum += gradients[pass][i] * results[pass][i];
    sum = warp_reduce<LANES>(sum, Sum{});
    if (threadIdx.x % LANES != 0) continue;
    // A query past the end gets weights of 0.
    const bool inside = blockIdx.x * ROWS + row_in(pass) < S;
    statistics[own_tile()].levels[row_in(pass)] = inside ? logs[pass] * kLog2E : INFINITY;
    statistics[own_tile()].mean_slopes[row_in(pass)] = inside ? sum : 0;
  }
}

struct Queries {
  Panels<ROWS, D> q, dy;
};

struct Shared {
  Panels<KEYS, D> k, v;
  Ring<Queries, STAGES, WARPS> queries;
  Ring<Panels<KEYS, ROWS>, 2, WARPS, 1, WARPS> gradients;  // of the scores, from the warps to each other
  Statistics statistics[STAGES];
  Mbarrier keys_landed;
};
static_assert(sizeof(Shared) + 1024 <= MAX_SHARED, "too many stages");

/// The steps go from the last tile of queries towards the keys, through all heads of the group at each.
struct Task {
  int group, first_key, steps;

  __device__ int head(int step) const { return group * G + step % G; }
  __device__ int tile(int step) const { return ROW_TILES - 1 - step / G; }
  __device__ long long place(int step) const { return head(step) * (long long)ROW_TILES + tile(step); }
};

__device__ inline Task own_task() {
  const RankedTile own = ranked_tile<GROUPS, KEY_TILES, SECTION>(blockIdx.x);
  return {own.head, own.rank * KEYS, G * (ROW_TILES - (CAUSAL ? own.rank * KEYS / ROWS : 0))};
}

/// A warp's 16 keys.
class Consumer {
 public:
  __device__ Consumer(Shared& shared, Task task, int warp) : shared_(shared), task_(task), warp_(warp) {}

  __device__ ISOKERN_INLINE void run(TileSums* dq_sums, bf16* dk, bf16* dv) {
    shared_.keys_landed.wait(0);
    step<true>(0, dq_sums);
#pragma unroll 1
    for (int n = 1; n < task_.steps; ++n) step<false>(n, dq_sums);
    WarpgroupTile<64> dq;
    start_dq(dq, task_.steps - 1);
    add_dq(dq, task_.steps - 1, dq_sums);

#pragma unroll
    for (int i = 0; i < D / 2; ++i) dk_.sums[i] *= 1 / sqrtf(D);
    dk_.store<S, D>(dk + task_.group * (long long)(S * D), task_.first_key + 16 * warp_, 0);
    dv_.store<S, D>(dv + task_.group * (long long)(S * D), task_.first_key + 16 * warp_, 0);
  }

 private:
  template <bool FIRST>
  __device__ ISOKERN_INLINE void step(int n, TileSums* dq_sums) {
    const Queries& queries = shared_.queries.await(n);
    const Statistics& statistics = shared_.statistics[n % STAGES];
    WarpgroupTile<ROWS> weights, slopes;
    start_along(weights, shared_.k, queries.q);
    start_along(slopes, shared_.v, queries.dy);

    weights.wait<1>();
    each_column(statistics.levels, [&](int i, float level) {
      weights.sums[i] = fast_exp2(fmaf(weights.sums[i], kLog2E / sqrtf(D), -level));
    });
    mask(weights, task_.tile(n) * ROWS);
    slopes.wait();
    each_column(statistics.mean_slopes,
                [&](int i, float mean) { slopes.sums[i] = weights.sums[i] * (slopes.sums[i] - mean); });
    unsigned weight_pieces[ROWS / 16][4], gradient_pieces[ROWS / 16][4];
    round_sums(weight_pieces, weights.sums);
    round_sums(gradient_pieces, slopes.sums);

    // The products of dk and dv run while the gradients are handed over and dq is added.
    WarpgroupTile<64> dq;
    if (!FIRST) start_dq(dq, n - 1);
    begin_products();
#pragma unroll
    for (int k = 0; k < ROWS / 16; ++k) dv_.add(weight_pieces[k], queries.dy.down(k), k > 0 || !FIRST);
#pragma unroll
    for (int k = 0; k < ROWS / 16; ++k) dk_.add(gradient_pieces[k], queries.q.down(k), k > 0 || !FIRST);
    commit_products();
    shared_.gradients.await_free(n).write(gradient_pieces, 16 * warp_);
    fence_for_engines();
    __syncwarp();
    if (elected()) shared_.gradients.landed(n).arrive();
    if (!FIRST) add_dq<1>(dq, n - 1, dq_sums);
    dv_.wait();
    dk_.pin();
    shared_.queries.release(n);
  }

  __device__ ISOKERN_INLINE void start_along(WarpgroupTile<ROWS>& tile, const Panels<KEYS, D>& own,
                                             const Panels<ROWS, D>& passing) {
    begin_products();
#pragma unroll
    for (int k = 0; k < D / 16; ++k) tile.add(own.along(k, warp_ / 4 * 64), passing.along(k), k > 0);
    commit_products();
  }

  /// Calls `visit(i, value)` for each of the lane's sums, with the value of its query.
  template <typename Visit>
  __device__ ISOKERN_INLINE static void each_column(const float (&values)[ROWS], Visit visit) {
#pragma unroll
    for (int j = 0; j < ROWS / 8; ++j) {
      const float2 pair = reinterpret_cast<const float2*>(values)[4 * j + threadIdx.x % 4];
#pragma unroll
      for (int i = 0; i < 4; ++i) visit(4 * j + i, i % 2 == 0 ? pair.x : pair.y);
    }
  }

  __device__ ISOKERN_INLINE void mask(WarpgroupTile<ROWS>& weights, int first_query) const {
    const int first_key = task_.first_key + 16 * warp_;
    if (CAUSAL ? first_key + 15 <= first_query : S % KEYS == 0 || first_key + 15 < S) return;
    const int key = first_key + threadIdx.x % 32 / 4;
    const int query = first_query + threadIdx.x % 4 * 2;
#pragma unroll
    for (int i = 0; i < ROWS / 2; ++i) {
      const int last_seen = CAUSAL ? query + i / 4 * 8 + i % 2 : S - 1;
      if (key + i / 2 % 2 * 8 > last_seen) weights.sums[i] = 0;
    }
  }

  /// The warpgroups' squares lie side by side if D is 128, and else one above the other.
  __device__ ISOKERN_INLINE void start_dq(WarpgroupTile<64>& dq, int n) {
    const auto& gradients = shared_.gradients.await(n);
    begin_products();
#pragma unroll
    for (int k = 0; k < KEYS / 16; ++k)
      dq.add(gradients.down(k, D == 64 ? warp_ / 4 : 0), shared_.k.down(k, D == 64 ? 0 : warp_ / 4), k > 0);
    commit_products();
  }

  template <int PENDING = 0>
  __device__ ISOKERN_INLINE void add_dq(WarpgroupTile<64>& dq, int n, TileSums* dq_sums) {
    dq.wait<PENDING>();
    shared_.gradients.release(n);
    float4* to = &dq_sums[task_.place(n)].of[warp_ / 4][0][threadIdx.x % 128];
#pragma unroll
    for (int j = 0; j < 64 / 8; ++j) {
      asm volatile("red.relaxed.gpu.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(to + 128 * j),
                   "f"(dq.sums[4 * j]), "f"(dq.sums[4 * j + 1]), "f"(dq.sums[4 * j + 2]),
                   "f"(dq.sums[4 * j + 3]));
    }
  }

  Shared& shared_;
  Task task_;
  int warp_;
  WarpgroupTile<D> dk_, dv_;
};

extern "C" __global__ void __launch_bounds__(384, 1)
    gradients(__grid_constant__ Map q, __grid_constant__ Map dy, __grid_constant__ Map k,
              __grid_constant__ Map v, const Statistics* statistics, TileSums* dq_sums, bf16* dk, bf16* dv) {
  Shared& shared = aligned_shared<Shared>();
  const int warp = uniform_warp();
  const Task task = own_task();
  if (threadIdx.x == 0) shared.keys_landed.init(1);
  shared.queries.init();
  shared.gradients.init();
  __syncthreads();
  wait_for_previous();
  let_next_start();
  if (warp < WARPS) {
    take_registers<kWorkerRegisters>();
    Consumer(shared, task, warp).run(dq_sums, dk, dv);
  } else {
    give_registers<kLoaderRegisters>();
    if (warp > WARPS || !elected()) return;
    shared.keys_landed.arrive_expecting(sizeof shared.k + sizeof shared.v);
    shared.k.load({k, task.group}, task.first_key, shared.keys_landed);
    shared.v.load({v, task.group}, task.first_key, shared.keys_landed);
#pragma unroll 1
    for (int n = 0; n < task.steps; ++n) {
      Queries& stage = shared.queries.claim(n, sizeof(Queries) + sizeof(Statistics));
      Mbarrier& landed = shared.queries.landed(n);
      stage.q.load({q, task.head(n)}, task.tile(n) * ROWS, landed);
      stage.dy.load({dy, task.head(n)}, task.tile(n) * ROWS, landed);
      load_bytes(&shared.statistics[n % STAGES], statistics + task.place(n), sizeof(Statistics), landed);
    }
  }
}

/// A thread takes what one quad held of eight columns, which is 16 bytes of each of two rows.
extern "C" __global__ void __launch_bounds__(512) finish(const TileSums* dq_sums, bf16* dq) {
  const int square = threadIdx.x / 256;
  const int quad = threadIdx.x % 256 / 8;
  const int j = threadIdx.x % 8;
  wait_for_previous();
  const auto sums = load_written<16>(&dq_sums[own_tile()].of[square][j][4 * quad].x);
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int row = blockIdx.x * ROWS + (D == 64 ? 64 * square : 0) + quad / 8 * 16 + 8 * half + quad % 8;
    if (row >= S) return;
    store_pack<8>(dq + (blockIdx.y * (long long)S + row) * D + (D == 64 ? 0 : 64 * square) + 8 * j,
                  [&](int i) { return sums[i / 2 * 4 + 2 * half + i % 2] * (1 / sqrtf(D)); });
  }
}
