// One pass, with no flags in memory to clear or to wait for. A warp takes a short row. A block walks a long
// one, loading the next tile while it scans this one. Where long rows are too few to fill the device, a
// cluster holds each in registers, and its blocks pass their totals on through shared memory. Only such rows
// as do not suit a cluster are read twice.
//@ SPLIT = tune(1 if M < 2 * SMS else 0, 0, 1)
//
// Packs of four are aligned, so those of a row may begin up to three elements before it.
//@ SPAN = N if N % 4 == 0 else N + 3
//
// A row goes to a cluster if it is long, and yet fits in the registers of blocks as large as it needs.
//@ MOST_PER_THREAD = 64
//@ NEEDED = next_pow2(cdiv(N + 3, MAX_CLUSTER * MOST_PER_THREAD))
//@ BLOCK = tune(max(128, min(NEEDED, 512)) if SPLIT else 128, 128, 256, 512)
//@ FITS_CLUSTER = N + 3 <= MAX_CLUSTER * BLOCK * MOST_PER_THREAD
//@ PARTS = MAX_CLUSTER if SPLIT and N >= 16384 and FITS_CLUSTER else 1
//
// Scan. A warp or a cluster holds its whole row, and a lone block four packs a thread at a time.
//@ THREADS = 32 if N <= 1024 else BLOCK
//@ PACKS = cdiv(SPAN, 4 * THREADS * PARTS) if PARTS > 1 or THREADS == 32 else 4
//@ TILES = 1 if PARTS > 1 else cdiv(SPAN, 4 * PACKS * THREADS)
//
// A few long rows that get no cluster are cut into runs of STEPS tiles, and a first launch sums each run.
//@ STEPS = cdiv(TILES, cdiv(2048 // BLOCK * SMS, M)) if SPLIT and PARTS == 1 and TILES > 6 else TILES
//@ RUNS = cdiv(TILES, STEPS)
//@ constants(M, N, BLOCK, PARTS, THREADS, PACKS, STEPS, RUNS)
//@ totals = scratch(f32, [M, RUNS], when=RUNS > 1)
//@ launch(sum_runs, grid=[M, RUNS], block=BLOCK, args=[x, totals], when=RUNS > 1)
//@ launch(scan, grid=[cdiv(M * THREADS, BLOCK) * PARTS, RUNS], block=BLOCK, cluster=PARTS, overlap=RUNS > 1,
//@        args=[x, totals, y])
#include <isokern/cluster.cuh>
#include <isokern/column.cuh>
#include <isokern/ragged.cuh>
#include <isokern/reduce.cuh>
#include <isokern/scan.cuh>

using namespace isokern;

/// The elements in one pack of each of a warp's lanes.
constexpr int kWarpRun = 32 * 4;
constexpr long long BYTES = 2LL * sizeof(float) * M * N;
constexpr int TILE = 4 * PACKS * THREADS;

extern "C" __global__ void __launch_bounds__(BLOCK) sum_runs(const float* x, float* totals) {
  let_next_start();
  const long long start = blockIdx.x * (long long)N;
  const int first = int(blockIdx.y) * STEPS * TILE - int(start % 4);
  struct Loaded {
    Pack<float, 4> pack;
    int column;
  };
  float own = 0;
  walk<8, 4 * BLOCK>(
      first + 4 * threadIdx.x, min(first + STEPS * TILE, N),
      [&](int column) {
        return Loaded{load_up_to_end<4, 1LL * M * N, kShortStreamBytes + 1>(x, start + column), column};
      },
      [&](const Loaded& loaded) {
#pragma unroll
        for (int i = 0; i < 4; ++i) own += unsigned(loaded.column + i) < N ? loaded.pack[i] : 0;
      });
  own = group_reduce<BLOCK>(own, Sum{});
  if (threadIdx.x == 0) totals[blockIdx.x * RUNS + blockIdx.y] = own;
}

/// The sum of the totals of the row's earlier runs.
__device__ inline float earlier_runs(const float* totals) {
  wait_for_previous();
  float own = 0;
  for (unsigned run = threadIdx.x; run < blockIdx.y; run += BLOCK)
    own += __ldcg(totals + blockIdx.x * RUNS + run);
  return group_reduce<BLOCK>(own, Sum{});
}

/// The sum of the totals of the cluster's earlier blocks.
__device__ inline float earlier_parts(float total) {
  __shared__ float of_part[PARTS];
  cluster_wait();
  if (threadIdx.x < PARTS) *in_block(&of_part[cluster_rank()], threadIdx.x) = total;
  cluster_sync();
  float sum = 0;
#pragma unroll
  for (int part = 0; part < PARTS; ++part) sum += part < cluster_rank() ? of_part[part] : 0;
  return sum;
}

extern "C" __global__ void __launch_bounds__(BLOCK) scan(const float* x, const float* totals, float* y) {
  if constexpr (PARTS > 1) cluster_arrive_relaxed();
  const long long row = blockIdx.x / PARTS * (BLOCK / THREADS) + threadIdx.x / THREADS;
  if (THREADS < BLOCK && row >= M) return;
  x += row * N;
  y += row * N;
  // Packs lie on multiples of 16 bytes, so a row's first and last may reach into its neighbours.
  const int own = threadIdx.x % THREADS;
  const int lead = row * N % 4;
  const int first = (RUNS > 1 ? blockIdx.y * STEPS : blockIdx.x % PARTS) * TILE +
                    (own / 32 * 32 * PACKS + own % 32) * 4 - lead;
  const auto in_row = [&](int column) { return unsigned(column) < N; };
  // The array's last pack is read only when it is needed: load_up_to_end() here has fewer loads in flight.
  const auto overruns = [&](int column) { return 1LL * M * N % 4 != 0 && row == M - 1 && column + 4 > N; };

  Pack<float, 4> next[PACKS];
  const auto load_tile = [&](int start) {
#pragma unroll
    for (int k = 0; k < PACKS; ++k) {
      const int column = start + k * kWarpRun;
      next[k] = {};
      if (column < N && !overruns(column)) next[k] = load_streamed<4, BYTES>(x + column);
    }
  };
  load_tile(first);

  float carry = RUNS > 1 ? earlier_runs(totals) : 0;
  for (int step = 0; step < STEPS; ++step) {
    const int start = first + step * TILE;

    // Scan within each pack, which frees the registers for the next tile.
    float sums[PACKS][4];
#pragma unroll
    for (int k = 0; k < PACKS; ++k) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int column = start + k * kWarpRun + i;
        const float value = N % 4 != 0 && !in_row(column) ? 0 : overruns(column - i) ? x[column] : next[k][i];
        sums[k][i] = i == 0 ? value : sums[k][i - 1] + value;
      }
    }
    if (STEPS > 1) load_tile(start + TILE);

    // Scan the packs' totals across the lanes, then the warps, then the cluster's blocks.
    float before[PACKS];
    float of_warp = 0;
#pragma unroll
    for (int k = 0; k < PACKS; ++k) {
      const Prefix<float> lanes = warp_scan(sums[k][3]);
      before[k] = of_warp + lanes.before;
      of_warp += lanes.total;
    }
    Prefix<float> warps{0, of_warp};
    if constexpr (THREADS > 32) warps = scan_warps<THREADS / 32>(of_warp, step % 2);
    if constexpr (PARTS > 1) carry = earlier_parts(warps.total);

    // Add all that comes before each pack, and store it.
#pragma unroll
    for (int k = 0; k < PACKS; ++k) {
      const int column = start + k * kWarpRun;
      const auto value = [&](int i) { return carry + warps.before + before[k] + sums[k][i]; };
      if (column < N) write_within<N>(y, column, gather_pack<float, 4>(value));
    }
    carry += warps.total;
  }
}
