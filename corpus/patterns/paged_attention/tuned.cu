// The lengths are known only on the device, so the work is shared out there. All heads of all sequences are
// laid end to end, in steps of 16 keys, and every warp of one wave takes as many steps as any other. Its
// loads run on from one head into the next. It leaves a part for each head that it touched, and a second
// launch merges those.
//@ require(ARCH >= 80)
//@ require(G <= 8 and (D == 64 or D == 128) and PAGE % 16 == 0 and B <= 4096 and numel(k) < 2**31)
//
// Attend. A short cache needs fewer blocks than a wave.
//@ WARPS = tune(16 if D == 64 else 8, 8, 16)
//@ BLOCKS = min(SMS, cdiv(B * KV * cdiv(L, 16), 4 * WARPS))
//@ constants(B, KV, G, D, PAGE, WARPS, BLOCKS, PAGES=cdiv(L, PAGE))
//@ sums = scratch(f32, [BLOCKS * WARPS + B * KV, G, D + 4])
//@ scales = scratch(f32, [BLOCKS * WARPS + B * KV, G, 2])
//@ launch(attention, grid=BLOCKS, block=32 * WARPS, args=[q, k, v, table, lengths, sums, scales])
//
// Merge. A thread takes four elements of a query head, and TEAMS of them share its parts, a BATCH at a time.
//@ MERGE_BLOCK = 256
//@ TEAMS = tune(min(4 * MERGE_BLOCK // D, next_pow2(cdiv(BLOCKS * WARPS, 3 * B * KV))), 1, 2, 4, 8)
//@ QUERIES = 4 * MERGE_BLOCK // (TEAMS * D)
//@ BATCH = 12 if TEAMS > 2 else 4
//@ constants(MERGE_BLOCK, TEAMS, QUERIES, BATCH)
//@ launch(merge, grid=cdiv(B * KV * G, QUERIES), block=MERGE_BLOCK, overlap=True,
//@        args=[lengths, sums, scales, y])
#include <isokern/decode_attention.cuh>
#include <isokern/row.cuh>
#include <isokern/scan.cuh>

using namespace isokern;
using Warp = WarpAttention<bf16, G, D, true>;

/// What a warp leaves of one head of the cache lies at the sum of their two numbers, which no other pair has.
using PartSums = float[G][D + 4];
using PartScales = Attended[G];

__device__ inline int steps_of_a_warp(int all_steps) {
  return max(1, (all_steps + BLOCKS * WARPS - 1) / (BLOCKS * WARPS));
}

struct Sequences {
  int lengths[B];
  int starts[B + 1];  // the steps that come before each, over all of their heads

  /// The whole block calls it.
  template <int BLOCK>
  __device__ void measure(const int* given) {
    int before = 0;
    for (int first = 0; first < B; first += BLOCK) {
      const int own = first + threadIdx.x;
      const int length = own < B ? given[own] : 0;
      const int steps = KV * ((length + Warp::KEYS - 1) / Warp::KEYS);
      const Prefix<int> in_warp = warp_scan(steps);
      const Prefix<int> in_block = scan_warps<BLOCK / 32>(in_warp.total, first / BLOCK % 2);
      if (own < B) lengths[own] = length;
      if (own < B) starts[own + 1] = before + in_block.before + in_warp.before + steps;
      before += in_block.total;
    }
    if (threadIdx.x == 0) starts[0] = 0;
    __syncthreads();
  }
};

struct Step {
  int head;  // among all sequences' heads of the cache
  KeyRun keys;

  __device__ static Step find(int number, const Sequences& sequences, const int* table) {
    const int sequence = last_at_most<B>(sequences.starts, number);
    const int length = sequences.lengths[sequence];
    const int steps = (length + Warp::KEYS - 1) / Warp::KEYS;
    const int head = (number - sequences.starts[sequence]) / steps;
    const int key = (number - sequences.starts[sequence]) % steps * Warp::KEYS;
    const int row = (table[sequence * PAGES + key / PAGE] * KV + head) * PAGE + key % PAGE;
    return {sequence * KV + head, {row, row + min(length - key, Warp::KEYS) - 1}};
  }

  __device__ Step of_lane(int lane) const {
    return {__shfl_sync(~0u, head, lane),
            {__shfl_sync(~0u, keys.first, lane), __shfl_sync(~0u, keys.last, lane)}};
  }
};

extern "C" __global__ void __launch_bounds__(32 * WARPS, 1)
    attention(const bf16* q, const bf16* k, const bf16* v, const int* table, const int* lengths,
              PartSums* sums, PartScales* scales) {
  __shared__ Sequences sequences;
  let_next_start();
  prefetch_share(table, B * PAGES);
  prefetch_share(q, B * KV * G * D);
  sequences.measure<32 * WARPS>(lengths);

  const int warp = threadIdx.x / 32 * BLOCKS + blockIdx.x;
  const int share = steps_of_a_warp(sequences.starts[B]);
  const int first = warp * share;
  const int count = min(share, sequences.starts[B] - first);
  if (count <= 0) return;

  // Each lane looks up one of the next 32 steps, so the page table is off the path of most.
  const auto look_up = [&](int from) {
    return Step::find(first + min(from + int(threadIdx.x % 32), count - 1), sequences, table);
  };
  Step ahead = look_up(0);
  Step step = ahead.of_lane(0);
  Warp own(q + step.head * (G * D), k, v, step.keys);
#pragma unroll 1
  for (int i = 1; i <= count; ++i) {
    if (i % 32 == 0) ahead = look_up(i);
    const Step next = ahead.of_lane(i % 32);
    own.step(step.keys, next.keys, i < count);
    if (i == count || next.head != step.head) {
      own.finish(sums[warp + step.head], scales[warp + step.head]);
      if (i < count) own.begin(q + next.head * (G * D));
    }
    step = next;
  }
}

/// Four elements of a query head's result over some of its parts: their total weight is `total * 2 ^ top`,
/// and `sums` is on the same scale.
struct Merged {
  float top, total;
  Floats<4> sums;

  template <int COUNT>
  __device__ ISOKERN_INLINE static Merged of(const Merged (&parts)[COUNT]) {
    Merged all{-0x1.fffffep127f};
#pragma unroll
    for (int i = 0; i < COUNT; ++i) all.top = fmaxf(all.top, parts[i].top);
#pragma unroll
    for (int i = 0; i < COUNT; ++i) {
      const float weight = fast_exp2(parts[i].top - all.top);
      all.total += weight * parts[i].total;
#pragma unroll
      for (int j = 0; j < 4; ++j) all.sums[j] += weight * parts[i].sums[j];
    }
    return all;
  }
};

/// It finds where its parts lie while they are still being computed.
extern "C" __global__ void __launch_bounds__(MERGE_BLOCK, BATCH == 4 ? 4 : 2)
    merge(const int* lengths, const PartSums* sums, const PartScales* scales, bf16* y) {
  __shared__ Sequences sequences;
  __shared__ Merged of_team[QUERIES][D / 4][TEAMS];
  const int place = threadIdx.x % (D / 4);
  const int own_query = threadIdx.x / (D / 4) % QUERIES;
  const int team = threadIdx.x / (D / 4 * QUERIES);
  const int query = min(blockIdx.x * QUERIES + own_query, B * KV * G - 1u);
  const int head = query / G;
  sequences.measure<MERGE_BLOCK>(lengths);
  const int share = steps_of_a_warp(sequences.starts[B]);
  const int steps = (sequences.lengths[head / KV] + Warp::KEYS - 1) / Warp::KEYS;
  const int first = sequences.starts[head / KV] + head % KV * steps;
  const int last_warp = steps == 0 ? -1 : (first + steps - 1) / share;
  const int first_warp = first / share + team;
  wait_for_previous();

  // Past the last part it is loaded again, with no weight, so that all the loads of a batch are in flight
  // together.
  Merged own{-INFINITY};
  for (int warp = first_warp; warp <= last_warp; warp += BATCH * TEAMS) {
    Attended scale[BATCH];
    Pack<float, 4> part[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
      const int slot = min(warp + i * TEAMS, last_warp) + head;
      scale[i] = scales[slot][query % G];
      part[i] = load_written<4>(&sums[slot][query % G][4 * place]);
    }
    issue_loads();
    Merged batch[BATCH + 1] = {own};
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
      const float factor = scale[i].value;
      const float level = warp + i * TEAMS <= last_warp ? scale[i].level : -INFINITY;
      batch[i + 1] = {
          level, 1, {factor * part[i][0], factor * part[i][1], factor * part[i][2], factor * part[i][3]}};
    }
    own = Merged::of(batch);
  }
  if constexpr (TEAMS > 1) {
    of_team[own_query][place][team] = own;
    __syncthreads();
    if (team > 0) return;
    own = Merged::of(of_team[own_query][place]);
  }
  const float scale = steps == 0 ? 0 : fast_reciprocal(own.total);
  if (query == blockIdx.x * QUERIES + own_query)
    store_pack<4>(y + query * D + 4 * place, [&](int i) { return own.sums[i] * scale; });
}
