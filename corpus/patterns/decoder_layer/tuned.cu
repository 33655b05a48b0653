// Four matrix-vector products and attention, with every other step folded into one of them. Only the vectors
// depend on the launch before, so each launch starts early and has its weights in registers before it waits.
// Attention leaves the memory nearly idle, so it has the next AHEAD_MB of weights brought into L2.
//@ AHEAD_MB = tune(16, 0, 32)
//@ MOST_CLUSTERED = tune(8, 0)
//@ LEAST = tune(4, 2)
//@ H = KV * G
//@ WARPS = min(8, cdiv(L, 16))
//@ KEYS = split_chunk(L, split_parts(L, KV, max(1, SMS - KV + 1), 256, 16 * WARPS), 16)
//@ PARTS = cdiv(L, KEYS)
//@ CLUSTER = PARTS if PARTS <= MOST_CLUSTERED else 1
//@ LANES = min(32, next_pow2(cdiv(PARTS, 8)))
//@ E_STEP, F_STEP = [32 * min(8, E & -E), 32 * min(8, F & -F)]
//@ E_CHUNK = split_chunk(E, split_parts(E, F, 1024 * SMS, 0, LEAST * E_STEP), E_STEP)
//@ O_CHUNK = split_chunk(H * D, split_parts(H * D, E // 2 + 1, 1024 * SMS, 0, LEAST * 256), 256)
//@ F_CHUNK = split_chunk(F, split_parts(F, E // 2 + 1, 1024 * SMS, 0, LEAST * F_STEP), F_STEP)
//@ E_WARPS, O_WARPS, F_WARPS = [cdiv(E, E_CHUNK), cdiv(H * D, O_CHUNK), cdiv(F, F_CHUNK)]
//@ E_TEAMS, O_TEAMS, F_TEAMS = [cdiv(4, E_WARPS), cdiv(4, O_WARPS), cdiv(4, F_WARPS)]
//@ require(G <= 8 and (D == 64 or D == 128) and max(E_WARPS, O_WARPS, F_WARPS) <= 32)
//@ constants(E, F, H, KV, G, D, L, AHEAD_MB, WARPS, KEYS, PARTS, CLUSTER, LANES, E_CHUNK, O_CHUNK, F_CHUNK,
//@           E_TEAMS, O_TEAMS, F_TEAMS)
//@ q = scratch(f32, [H, D])
//@ parts = scratch(f32, [KV, PARTS, G * D, 2], when=PARTS > CLUSTER)
//@ launch(project_qkv, grid=(H + 2 * KV) * D // 2 // E_TEAMS, block=32 * E_WARPS * E_TEAMS,
//@        args=[x, attention_gain, w_qkv, b_qkv, cosines, sines, slot, q, k_cache, v_cache])
//@ launch(attention, grid=[PARTS, KV], block=32 * WARPS, cluster=CLUSTER, overlap=True,
//@        args=[q, k_cache, v_cache, parts, attended, w_out, w_gate, w_up, w_down])
//@ launch(merge, grid=H * D * LANES // 64, block=64, args=[parts, attended], overlap=True,
//@        when=PARTS > CLUSTER)
//@ launch(project_out, grid=cdiv(E, 2 * O_TEAMS), block=32 * O_WARPS * O_TEAMS, overlap=True,
//@        args=[attended, w_out, x, h])
//@ launch(gate_and_up, grid=cdiv(F, E_TEAMS), block=32 * E_WARPS * E_TEAMS, overlap=True,
//@        args=[h, mlp_gain, w_gate, w_up, activated])
//@ launch(project_down, grid=cdiv(E, 2 * F_TEAMS), block=32 * F_WARPS * F_TEAMS, overlap=True,
//@        args=[activated, w_down, h, y])
#include <isokern/decode_attention.cuh>
#include <isokern/gemv.cuh>

using namespace isokern;
using T = __nv_bfloat16;
using Pair = TeamRows<T, E, E_CHUNK, 2, E_TEAMS>;

/// The norm's scale is one number, so it can wait until the sums are done, and ride on their reduction.
__device__ inline Floats<2> times_normed(const Pair& rows, const float* x, const T* gain) {
  float squares = 0;
  const Floats<2> own = rows.times([&](int column) {
    auto pack = load_written<Pair::WIDTH>(x + column);
    const auto gains = load_reused<Pair::WIDTH>(gain + column);
#pragma unroll
    for (int i = 0; i < Pair::WIDTH; ++i) {
      squares = fmaf(pack[i], pack[i], squares);
      pack.items[i] *= gains[i];
    }
    return pack;
  });
  const Floats<3> sums = Pair::total(Floats<3>{own[0], own[1], squares});
  const float scale = fast_rsqrt(sums[2] * (1.0f / E) + 1e-6f);
  return {sums[0] * scale, sums[1] * scale};
}

/// A team takes the two rows that the rotary embedding mixes.
extern "C" __global__ void __launch_bounds__(Pair::THREADS* E_TEAMS)
    project_qkv(const float* x, const T* gain, const T* weight, const T* bias, const float* cosines,
                const float* sines, const long long* slot, float* q, T* k_cache, T* v_cache) {
  let_next_start();
  const int head = Pair::team() / (D / 2), i = Pair::team() % (D / 2), row = head * D + i;
  const bool is_value = head >= H + KV;
  const float c = is_value ? 1 : __ldg(cosines + i), s = is_value ? 0 : __ldg(sines + i);
  const T biases[2] = {bias[row], bias[row + D / 2]};
  const long long place = __ldg(slot);
  const Pair rows([&](int r) { return weight + (row + r * D / 2) * (long long)E; });
  prefetch_run(x, 4 * E);
  prefetch_run(gain, 2 * E);

  const Floats<2> sums = times_normed(rows, x, gain);
  const int r = Pair::member();
  if (r >= 2) return;
  const float first = sums[0] + float(biases[0]), second = sums[1] + float(biases[1]);
  const float turned = r == 0 ? first * c - second * s : second * c + first * s;
  if (head < H) {
    q[row + r * D / 2] = turned;
  } else {
    (is_value ? v_cache : k_cache)[((head - H) % KV * L + place) * D + i + r * D / 2] = T(turned);
  }
}

extern "C" __global__ void __launch_bounds__(32 * WARPS)
    attention(const float* q, const T* k_cache, const T* v_cache, Attended* parts, float* attended,
              const T* w_out, const T* w_gate, const T* w_up, const T* w_down) {
  let_next_start();
  // One slot of the cache is yet to be written, so it too can only be asked into L2.
  constexpr int CACHE = 2 * KV * L * D, OUT = 2 * E * H * D, MLP = 2 * E * F,
                SPARE = (AHEAD_MB << 20) - 2 * CACHE;
  if (SPARE > 0) prefetch_run(k_cache, CACHE), prefetch_run(v_cache, CACHE);
  prefetch_run(w_out, min(SPARE, OUT));
  prefetch_run(w_gate, min((SPARE - OUT) / 2, MLP));
  prefetch_run(w_up, min((SPARE - OUT) / 2, MLP));
  prefetch_run(w_down, min(SPARE - OUT - 2 * MLP, MLP));
  wait_for_previous();
  attend<G, D, L, KEYS, WARPS, (CLUSTER > 1)>(q, k_cache, v_cache, parts, attended);
}

extern "C" __global__ void __launch_bounds__(64) merge(const Attended* parts, float* attended) {
  let_next_start();
  wait_for_previous();
  merge_parts<G * D, PARTS, LANES>(parts, attended);
}

template <int K, int CHUNK, int TEAMS>
__device__ inline void project_and_add(const float* x, const T* weight, const float* residual, float* y) {
  using Rows = TeamRows<T, K, CHUNK, 2, TEAMS>;
  let_next_start();
  const int first = 2 * Rows::team(), own = first + Rows::member();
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

extern "C" __global__ void __launch_bounds__(Pair::THREADS* E_TEAMS)
    gate_and_up(const float* h, const T* gain, const T* w_gate, const T* w_up, float* activated) {
  let_next_start();
  const Pair rows([&](int r) { return (r == 0 ? w_gate : w_up) + min(Pair::team(), F - 1) * (long long)E; });
  prefetch_run(gain, 2 * E);
  wait_for_previous();
  const Floats<2> sums = times_normed(rows, h, gain);
  if (Pair::member() == 0 && Pair::team() < F)
    activated[Pair::team()] = sums[0] * fast_reciprocal(1 + fast_exp2(-kLog2E * sums[0])) * sums[1];
}

extern "C" __global__ void project_down(const float* activated, const T* weight, const float* h, float* y) {
  project_and_add<F, F_CHUNK, F_TEAMS>(activated, weight, h, y);
}
