// A small model's whole layer in one launch, with a barrier of the grid between its stages. Each
// multiprocessor takes a slice of every matrix, and asks for all of it at the start: the attention's weights
// go to registers and the MLP's to shared memory. So the memory is busy while the stages wait for one
// another.
//@ gpu_only()
//@ require(ARCH >= 90)
//@ require(G <= 8 and (D == 64 or D == 128))
//@ require(E % 8 == 0 and F % 8 == 0)
//@ H = KV * G
//@ WARPS = 8
//@ BLOCKS = SMS // KV * KV
//@ constants(E, F, H, KV, G, D, L, WARPS, BLOCKS)
//
// A block's slices. It has a warp for each of its pairs of rows of w_qkv, and for each of its E rows.
//@ PAIRS = cdiv((H + 2 * KV) * D // 2, BLOCKS)
//@ E_ROWS = cdiv(E, BLOCKS)
//@ F_ROWS = cdiv(F, BLOCKS)
//@ require(PAIRS <= WARPS and E_ROWS <= WARPS)
//@ WEIGHT_BYTES = itemsize(bf16) * (2 * F_ROWS * E + E_ROWS * F)
//@ ROOM_FOR_ATTENTION = 4 * WARPS * G * (D + 4) + 2048
//@ require(WEIGHT_BYTES + ROOM_FOR_ATTENTION <= MAX_SHARED)
//@ constants(PAIRS, E_ROWS, F_ROWS)
//
// The keys are split among all the blocks, and LANES threads then merge an element's parts.
//@ KEYS = split_chunk(L, BLOCKS // KV, 16 * WARPS)
//@ PARTS = cdiv(L, KEYS)
//@ LANES = min(32, next_pow2(cdiv(PARTS, 2)))
//@ require(H * D * LANES <= 32 * WARPS * BLOCKS)
//@ constants(KEYS, PARTS, LANES)
//@ q = scratch(f32, [H, D])
//@ parts = scratch(f32, [KV, PARTS, G * D, 2])
//@ launch(layer, grid=[BLOCKS // KV, KV], block=32 * WARPS, shared=WEIGHT_BYTES,
//@        args=[x, slot, cosines, sines, attention_gain, w_qkv, b_qkv, w_out, mlp_gain, w_gate, w_up, w_down,
//@              q, parts, k_cache, v_cache, attended, h, activated, y])
#include <isokern/decode_attention.cuh>
#include <isokern/grid_barrier.cuh>
#include <isokern/prefetch.cuh>
#include <isokern/rearrange.cuh>
#include <isokern/shared.cuh>
#include <isokern/tma.cuh>

#include "_steps.cuh"

__device__ GridBarrier stages;

__device__ inline int block() { return blockIdx.y * gridDim.x + blockIdx.x; }
__device__ inline int warp() { return threadIdx.x / 32; }
__device__ inline int lane() { return threadIdx.x % 32; }

/// A row of K elements, spread over a warp.
template <typename U, int K>
struct WarpRow {
  static constexpr int STEP = 32 * 8;
  Pack<U, 8> packs[(K + STEP - 1) / STEP] = {};

  template <typename Load>
  __device__ explicit WarpRow(Load load) {
#pragma unroll
    for (int k = 0; k * STEP < K; ++k) {
      if ((k + 1) * STEP <= K || k * STEP + lane() * 8 < K) packs[k] = load(k * STEP + lane() * 8);
    }
  }

  /// The lane's share of the product.
  template <typename V>
  __device__ float times(const WarpRow<V, K>& other) const {
    float sums[2] = {};
#pragma unroll
    for (int i = 0; i < sizeof packs / sizeof(U); ++i)
      sums[i % 2] = fmaf(packs[i / 8][i % 8], other.packs[i / 8][i % 8], sums[i % 2]);
    return sums[0] + sums[1];
  }
};

template <int K>
__device__ inline WarpRow<T, K> load_weights(const T* row) {
  return WarpRow<T, K>([&](int column) { return load_once<8>(row + column); });
}

template <int K>
__device__ inline WarpRow<T, K> held_weights(const T* row) {
  return WarpRow<T, K>([&](int column) { return get_shared<8>(row + column); });
}

template <int K>
__device__ inline WarpRow<float, K> load_vector(const float* vector) {
  return WarpRow<float, K>([&](int column) { return load_written<8>(vector + column); });
}

/// Multiplies a vector by the norm's gains, and returns the scale that its products are yet to get.
__device__ inline float apply_gain(WarpRow<float, E>& vector, const WarpRow<T, E>& gains) {
  const float squares = warp_reduce(vector.times(vector), Sum{});
#pragma unroll
  for (int i = 0; i < sizeof vector / sizeof(float); ++i)
    vector.packs[i / 8].items[i % 8] *= gains.packs[i / 8][i % 8];
  return norm_scale(squares);
}

/// The block's slices of the MLP's matrices, on their way into shared memory.
struct MlpWeights {
  T* gate = dynamic_shared<T>();
  T* up = gate + F_ROWS * E;
  T* down = up + F_ROWS * E;
  int f_rows = max(0, min(F_ROWS, F - block() * F_ROWS));
  int e_rows = max(0, min(E_ROWS, E - block() * E_ROWS));

  __device__ void fetch(const T* w_gate, const T* w_up, const T* w_down, Mbarrier (&landed)[2]) const {
    for (Mbarrier& one : landed) one.init(1);
    publish_barriers();
    landed[0].arrive_expecting(2 * f_rows * E * sizeof(T));
    landed[1].arrive_expecting(e_rows * F * sizeof(T));
    if (f_rows > 0) {
      load_bytes(gate, w_gate + block() * F_ROWS * E, f_rows * E * sizeof(T), landed[0]);
      load_bytes(up, w_up + block() * F_ROWS * E, f_rows * E * sizeof(T), landed[0]);
    }
    if (e_rows > 0) load_bytes(down, w_down + block() * E_ROWS * F, e_rows * F * sizeof(T), landed[1]);
  }
};

__device__ inline void prefetch_keys(const T* k_cache, const T* v_cache) {
  constexpr int kLine = 128 / sizeof(T);
  const int end = min(int(blockIdx.x + 1) * KEYS, L) * D;
  for (int at = blockIdx.x * KEYS * D + threadIdx.x * kLine; at < end; at += 32 * WARPS * kLine) {
    prefetch_line(k_cache + blockIdx.y * (long long)L * D + at);
    prefetch_line(v_cache + blockIdx.y * (long long)L * D + at);
  }
}

extern "C" __global__ void __launch_bounds__(32 * WARPS, 1)
    layer(const float* x, const long long* slot, const float* cosines, const float* sines,
          const T* attention_gain, const T* w_qkv, const T* b_qkv, const T* w_out, const T* mlp_gain,
          const T* w_gate, const T* w_up, const T* w_down, float* q, Attended* parts, T* k_cache, T* v_cache,
          float* attended, float* h, float* activated, float* y) {
  __shared__ Mbarrier landed[2];
  constexpr int ALL_PAIRS = (H + 2 * KV) * D / 2;
  const int pair = min(block() * PAIRS + min(warp(), PAIRS - 1), ALL_PAIRS - 1);
  const bool has_pair = warp() < PAIRS && pair == block() * PAIRS + warp();
  const int row = min(block() * E_ROWS + min(warp(), E_ROWS - 1), E - 1);
  const bool has_row = warp() < E_ROWS && row == block() * E_ROWS + warp();

  // Ask for everything, in the order of need.
  const RotaryPair rotary(pair / (D / 2), pair % (D / 2), b_qkv, cosines, sines, slot);
  const T* first_of_pair = w_qkv + (rotary.head * D + rotary.i) * E;
  const auto low = load_weights<E>(first_of_pair);
  const auto high = load_weights<E>(first_of_pair + D / 2 * E);
  auto input = load_vector<E>(x);
  const auto input_gains = load_weights<E>(attention_gain);
  prefetch_line(&stages);
  prefetch_keys(k_cache, v_cache);
  const auto out = load_weights<H * D>(w_out + row * (H * D));
  const auto mlp_gains = load_weights<E>(mlp_gain);
  const float residual = x[row];
  const MlpWeights mlp;
  issue_loads();
  if (threadIdx.x == 32 * (WARPS - 1)) mlp.fetch(w_gate, w_up, w_down, landed);

  // Norm x, and project it to queries, keys and values.
  const float input_scale = apply_gain(input, input_gains);
  const Floats<2> projected = warp_reduce(Floats<2>{low.times(input), high.times(input)}, Sum{});
  if (has_pair && lane() == 0)
    rotary.store(projected[0] * input_scale, projected[1] * input_scale, q, k_cache, v_cache);
  stages.sync();

  // Attend, and merge the parts.
  if (blockIdx.x < PARTS) attend<G, D, L, KEYS, WARPS, false>(q, k_cache, v_cache, parts, attended);
  stages.sync();
  if constexpr (PARTS > 1) {
    const unsigned element = (block() * blockDim.x + threadIdx.x) / LANES;
    if (element < H * D) merge_element<G * D, PARTS, LANES>(parts, attended, element);
    stages.sync();
  }

  // Project the heads back, and add x.
  const float own_h = residual + warp_reduce(out.times(load_vector<H * D>(attended)), Sum{});
  if (has_row && lane() == 0) h[row] = own_h;
  stages.sync();

  // Norm h, project it by both matrices of the MLP, and gate the one result with the other.
  auto hidden = load_vector<E>(h);
  const float scale = apply_gain(hidden, mlp_gains);
  landed[0].wait(0);
  constexpr int TURNS = (F_ROWS + WARPS - 1) / WARPS;
  Floats<2 * TURNS> sums;
#pragma unroll
  for (int turn = 0; turn < TURNS; ++turn) {
    const int r = min(turn * WARPS + warp(), F_ROWS - 1);
    sums[2 * turn] = held_weights<E>(mlp.gate + r * E).times(hidden);
    sums[2 * turn + 1] = held_weights<E>(mlp.up + r * E).times(hidden);
  }
  sums = warp_reduce(sums, Sum{});
#pragma unroll
  for (int turn = 0; turn < TURNS; ++turn) {
    const int r = turn * WARPS + warp();
    if (lane() == 0 && r < mlp.f_rows)
      activated[block() * F_ROWS + r] = swiglu(sums[2 * turn] * scale, sums[2 * turn + 1] * scale);
  }
  stages.sync();

  // Project that back, and add h. The vector is long, so each thread takes a few columns of all the rows.
  Pack<float, 8> columns[(F / 8 + 32 * WARPS - 1) / (32 * WARPS)];
  each_pack_of_block<F, 32 * WARPS, 8>(
      [&](int k, unsigned at) { columns[k] = load_written<8>(activated + at); });
  landed[1].wait(0);
  Floats<E_ROWS> products{};
  each_pack_of_block<F, 32 * WARPS, 8>([&](int k, unsigned at) {
#pragma unroll
    for (int r = 0; r < E_ROWS; ++r) {
      const auto weights = get_shared<8>(mlp.down + r * F + at);
#pragma unroll
      for (int i = 0; i < 8; ++i) products[r] = fmaf(weights[i], columns[k][i], products[r]);
    }
  });
  products = group_reduce<32 * WARPS>(products, Sum{});
#pragma unroll
  for (int r = 0; r < E_ROWS; ++r) {
    if (has_row && r == warp() && lane() == 0) y[row] = own_h + products[r];
  }
}
