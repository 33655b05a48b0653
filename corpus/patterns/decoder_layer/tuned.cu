// Four matrix-vector products and attention, with every other step folded into one of them. Only the vectors
// depend on the launch before, so each launch starts early and has its weights in registers before it waits.
//
//@ H = KV * G
//@ constants(E, F, H, KV, G, D, L)
//
// In each product a team of warps takes a few rows, and each of its warps a chunk of their columns. A warp
// loads a step of 32 packs at a time. Rows are split until there are many waves of warps, but a chunk keeps
// four steps. Small teams share a block. `n & -n` is the greatest power of two that divides n.
//@ MOST_PACKED = 16 // itemsize(bf16)
//@ MANY_WARPS = 1024 * SMS
//@ LEAST_STEPS = 4
//@ LEAST_WARPS = 4
//
// The teams for rows of E weights, which both products with a normed vector have. Their rows come in pairs.
//@ PAIRS = tune(2, 1)
//@ E_STEP = 32 * min(MOST_PACKED, E & -E)
//@ E_CHUNK = split_chunk(E, split_parts(E, F, MANY_WARPS, min_k=0, min_part=LEAST_STEPS * E_STEP), E_STEP)
//@ E_WARPS = cdiv(E, E_CHUNK)
//@ E_TEAMS = cdiv(LEAST_WARPS, E_WARPS)
//@ E_BLOCK = 32 * E_WARPS * E_TEAMS
//@ require(E_WARPS <= 32)
//@ constants(PAIRS, E_CHUNK, E_TEAMS, E_BLOCK)
//
// Norm x and project it to queries, keys and values; turn the first two, and put the last two in the cache.
//@ QKV_PAIRS = PAIRS if E > 1024 else 1
//@ QKV_ROWS = (H + 2 * KV) * D
//@ constants(QKV_PAIRS)
//@ q = scratch(f32, [H, D])
//@ launch(project_qkv, grid=QKV_ROWS // (2 * QKV_PAIRS * E_TEAMS), block=E_BLOCK,
//@        args=[x, attention_gain, w_qkv, b_qkv, cosines, sines, slot, q, k_cache, v_cache])
//
// Attend, as decode_attention does. The keys are split until each multiprocessor has a block, but a short
// cache no further than one cluster reaches.
//@ MOST_CLUSTERED = tune(min(8, MAX_CLUSTER), 1)
//@ WARP_KEYS = 16
//@ WARPS = min(8, cdiv(L, WARP_KEYS))
//@ ONE_WAVE = max(1, SMS - KV + 1)
//@ WANTED = split_parts(L, KV, ONE_WAVE, min_k=256, min_part=64)
//@ SHORT = L * D <= MOST_CLUSTERED * 2**15
//@ KEYS = split_chunk(L, min(WANTED, MOST_CLUSTERED) if SHORT else WANTED, WARP_KEYS * WARPS)
//@ PARTS = cdiv(L, KEYS)
//@ CLUSTER = PARTS if PARTS <= MOST_CLUSTERED else 1
//@ require(ARCH >= 80)
//@ require(G <= 8 and (D == 64 or D == 128))
//@ constants(WARPS, KEYS, PARTS, CLUSTER)
//@ parts = scratch(f32, [KV, PARTS, G * D, 2], when=PARTS > CLUSTER)
//@ launch(attention, grid=[PARTS, KV], block=32 * WARPS, cluster=CLUSTER, overlap=True,
//@        args=[q, k_cache, v_cache, parts, attended])
//
// Merge the parts, if they were too many for a cluster. LANES threads share an element.
//@ PARTS_PER_LANE = 8
//@ LANES = min(32, next_pow2(cdiv(PARTS, PARTS_PER_LANE)))
//@ MERGE_BLOCK = 64
//@ constants(LANES, MERGE_BLOCK)
//@ launch(merge, grid=H * D * LANES // MERGE_BLOCK, block=MERGE_BLOCK, overlap=True,
//@        args=[parts, attended], when=PARTS > CLUSTER)
//
// Project the heads back, and add x. A team takes two of the E rows.
//@ TEAMS_FOR_E = cdiv(E, 2)
//@ O_STEP = 32 * MOST_PACKED
//@ O_WANTED = split_parts(H * D, TEAMS_FOR_E, MANY_WARPS, min_k=0, min_part=LEAST_STEPS * O_STEP)
//@ O_CHUNK = split_chunk(H * D, O_WANTED, O_STEP)
//@ O_WARPS = cdiv(H * D, O_CHUNK)
//@ O_TEAMS = cdiv(LEAST_WARPS, O_WARPS)
//@ require(O_WARPS <= 32)
//@ constants(O_CHUNK, O_TEAMS)
//@ launch(project_out, grid=cdiv(TEAMS_FOR_E, O_TEAMS), block=32 * O_WARPS * O_TEAMS, overlap=True,
//@        args=[attended, w_out, x, h])
//
// Norm h, project it by both matrices of the MLP, and gate the one result with the other.
//@ launch(gate_and_up, grid=cdiv(F, PAIRS * E_TEAMS), block=E_BLOCK, overlap=True,
//@        args=[h, mlp_gain, w_gate, w_up, activated])
//
// Project that back, and add h. Again a team takes two of the E rows.
//@ F_STEP = 32 * min(MOST_PACKED, F & -F)
//@ F_WANTED = split_parts(F, TEAMS_FOR_E, MANY_WARPS, min_k=0, min_part=LEAST_STEPS * F_STEP)
//@ F_CHUNK = split_chunk(F, min(F_WANTED, 32), F_STEP)
//@ F_WARPS = cdiv(F, F_CHUNK)
//@ F_TEAMS = cdiv(LEAST_WARPS, F_WARPS)
//@ constants(F_CHUNK, F_TEAMS)
//@ launch(project_down, grid=cdiv(TEAMS_FOR_E, F_TEAMS), block=32 * F_WARPS * F_TEAMS, overlap=True,
//@        args=[activated, w_down, h, y])
#include <isokern/decode_attention.cuh>
#include <isokern/gemv.cuh>

#include "_steps.cuh"

/// The two products of pair `own` with the normed vector. The norm's scale is one number, so it can wait
/// until the sums are done, and ride on their reduction.
template <int ROWS>
__device__ inline Floats<2> times_normed(const TeamRows<T, E, E_CHUNK, ROWS, E_TEAMS>& rows, const float* x,
                                         const T* gain, int own) {
  constexpr int WIDTH = pack_width<T>(E);
  // The sum of the vector's squares comes after the rows' products.
  constexpr int SQUARES = ROWS;
  Floats<ROWS + 1> sums{};
  const Floats<ROWS> products = rows.times([&](int column) {
    auto pack = load_written<WIDTH>(x + column);
    const auto gains = load_reused<WIDTH>(gain + column);
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) {
      sums[SQUARES] = fmaf(pack[i], pack[i], sums[SQUARES]);
      pack.items[i] *= gains[i];
    }
    return pack;
  });
  memcpy(&sums, &products, sizeof products);
  sums = rows.total(sums);

  // Registers cannot be indexed, so the wanted pair moves to the front.
#pragma unroll
  for (int pair = 1; pair < ROWS / 2; ++pair) {
    if (pair == own) {
      sums[0] = sums[2 * pair];
      sums[1] = sums[2 * pair + 1];
    }
  }
  const float scale = norm_scale(sums[SQUARES]);
  return {sums[0] * scale, sums[1] * scale};
}

/// A pair is the two rows that the rotary embedding mixes.
extern "C" __global__ void __launch_bounds__(E_BLOCK)
    project_qkv(const float* x, const T* gain, const T* weight, const T* bias, const float* cosines,
                const float* sines, const long long* slot, float* q, T* k_cache, T* v_cache) {
  using Rows = TeamRows<T, E, E_CHUNK, 2 * QKV_PAIRS, E_TEAMS>;
  let_next_start();
  const unsigned head = Rows::team() * QKV_PAIRS / (D / 2);
  const unsigned first = Rows::team() * QKV_PAIRS % (D / 2);
  const unsigned own = threadIdx.x % QKV_PAIRS;
  const RotaryPair rotary(head, first + own, bias, cosines, sines, slot);
  prefetch_share(x, E);
  prefetch_share(gain, E);
  weight += (head * D + first) * (long long)E;
  const Rows rows([&](int r) { return weight + (r / 2 + r % 2 * D / 2) * E; });

  const Floats<2> sums = times_normed(rows, x, gain, own);
  if (Rows::member() < QKV_PAIRS) rotary.store(sums[0], sums[1], q, k_cache, v_cache);
}

extern "C" __global__ void __launch_bounds__(32 * WARPS)
    attention(const float* q, const T* k_cache, const T* v_cache, Attended* parts, float* attended) {
  let_next_start();
  wait_for_previous();
  attend<G, D, L, KEYS, WARPS, (CLUSTER > 1)>(q, k_cache, v_cache, parts, attended);
}

extern "C" __global__ void __launch_bounds__(MERGE_BLOCK) merge(const Attended* parts, float* attended) {
  let_next_start();
  wait_for_previous();
  merge_parts<G * D, PARTS, LANES>(parts, attended);
}

/// y = residual + weight times x, for E rows of K weights. A team takes two rows.
template <int K, int CHUNK, int TEAMS>
__device__ inline void project_and_add(const float* x, const T* weight, const float* residual, float* y) {
  using Rows = TeamRows<T, K, CHUNK, 2, TEAMS>;
  let_next_start();
  const int first = 2 * Rows::team();
  const int own = first + Rows::member();
  const Rows rows([&](int r) { return weight + min(first + r, E - 1) * (long long)K; });

  wait_for_previous();
  const bool stores = Rows::member() < 2 && own < E;
  const float before = stores ? residual[own] : 0;
  const auto sums =
      Rows::total(rows.times([&](int column) { return load_written<Rows::WIDTH>(x + column); }));
  if (stores) y[own] = before + (own == first ? sums[0] : sums[1]);
}

extern "C" __global__ void project_out(const float* attended, const T* weight, const float* x, float* h) {
  project_and_add<H * D, O_CHUNK, O_TEAMS>(attended, weight, x, h);
}

/// A pair is a row of each matrix.
extern "C" __global__ void __launch_bounds__(E_BLOCK)
    gate_and_up(const float* h, const T* gain, const T* w_gate, const T* w_up, float* activated) {
  using Rows = TeamRows<T, E, E_CHUNK, 2 * PAIRS, E_TEAMS>;
  let_next_start();
  const int first = Rows::team() * PAIRS;
  const int own = Rows::member();
  const Rows rows(
      [&](int r) { return (r % 2 == 0 ? w_gate : w_up) + min(first + r / 2, F - 1) * (long long)E; });
  prefetch_share(gain, E);

  wait_for_previous();
  const Floats<2> sums = times_normed(rows, h, gain, own);
  if (own < PAIRS && first + own < F) activated[first + own] = swiglu(sums[0], sums[1]);
}

extern "C" __global__ void project_down(const float* activated, const T* weight, const float* h, float* y) {
  project_and_add<F, F_CHUNK, F_TEAMS>(activated, weight, h, y);
}
