// The tensor cores multiply one block of scales at a time, 128 deep and 128 wide, and ordinary instructions
// scale that part and add it in f32. This also keeps the tensor cores' short FP8 sums from growing. While one
// of the two warpgroups adds, the other multiplies. The rest is as in gemm_bf16.
//@ gpu_only()
//@ defer_to(mma, when=ARCH != 90)
//@ arch(sm_90a)
//@ require(N % 8 == 0)
//@ SIDE = 128
//
// A narrow tile loads more for each sum, so it must save clearly on the waves. If even those are few, split
// K.
//@ NARROW_TILE_COST = 1.1
//@ NARROW_TILES = cdiv(M, SIDE) * cdiv(N, SIDE)
//@ WIDE_WAVES = cdiv(cdiv(M, SIDE) * cdiv(N, 2 * SIDE), SMS)
//@ ACROSS = tune(1 if NARROW_TILE_COST * cdiv(NARROW_TILES, SMS) < 2 * WIDE_WAVES else 2, 1, 2)
//@ PARTS = 2 if ACROSS == 1 and 2 * NARROW_TILES <= SMS and K >= 2048 and K % (2 * SIDE) == 0 else 1
//
// Otherwise a cluster stacks two tiles that share their loads of w.
//@ STACK = tune(2 if PARTS == 1 and cdiv(M, SIDE) % 2 == 0 else 1, 1)
//@ CLUSTER = PARTS * STACK
//@ STACKS = cdiv(M, STACK * SIDE) * cdiv(N, ACROSS * SIDE)
//@ BLOCKS = CLUSTER * cdiv(STACKS, cdiv(STACKS, SMS // CLUSTER))
//@ STAGES = 4 if ACROSS == 2 else 6 if PARTS == 1 else 5
//@ map_a = tma(a, box=[min(M, SIDE), SIDE], swizzle=SIDE)
//@ map_w = tma(w, box=[ACROSS * SIDE // STACK, SIDE], swizzle=SIDE)
//@ map_c = tma(c, box=[16, 32], swizzle=64)
//@ constants(M, N, K, SIDE, ACROSS, PARTS, STACK, CLUSTER, STACKS, BLOCKS, STAGES, MAX_SHARED)
//@ launch(gemm, grid=BLOCKS, block=384, cluster=CLUSTER, shared=MAX_SHARED,
//@        args=[map_a, map_w, a_scales, w_scales, map_c])
#include <isokern/cluster.cuh>
#include <isokern/inbox.cuh>
#include <isokern/outbox.cuh>
#include <isokern/ring.cuh>
#include <isokern/wgmma.cuh>

using namespace isokern;
using Map = const TensorMap;

constexpr int WARPS = SIDE / 16;
constexpr int SCALE_WARPS = 3;
static_assert(SCALE_WARPS <= STAGES, "a warp that skips steps must not fall two phases behind a barrier");
constexpr int TILE_N = ACROSS * SIDE;
constexpr int STEPS = K / SIDE / PARTS;

struct alignas(1024) Stage {
  char a[SIDE][SIDE];
  char w[TILE_N][SIDE];
  float a_scales[SIDE];
  float w_scales[ACROSS];
};

struct Shared {
  /// The thread that asks TMA arrives at each stage, and so does each lane that brings its scales.
  Ring<Stage, STAGES, WARPS, STACK, 1 + 32> ring;
  /// Every lane that reads a stage's scales arrives here itself, which compute-sanitizer can follow.
  Mbarrier scales_read[STAGES];
  Outbox<32, PARTS == 1 ? 3072 : 2048> outboxes[WARPS];
  Inbox<TILE_N, PARTS> inboxes[WARPS / PARTS];
};
static_assert(sizeof(Shared) + 1024 <= MAX_SHARED, "too many stages");

__device__ inline int rank() { return blockIdx.x % CLUSTER; }

/// The last tile down moves back inside, since TMA is slow to make up rows past the edge.
template <typename Visit>
__device__ ISOKERN_INLINE inline void each_tile(Visit visit) {
  constexpr int BAND = 2048 / (STACK * SIDE);
#pragma unroll 1
  for (unsigned stack = blockIdx.x / CLUSTER; stack < STACKS; stack += BLOCKS / CLUSTER) {
    const Corner corner = corner_of<M, N, STACK * SIDE, TILE_N, BAND>(stack);
    visit(Corner{max(min(corner.row + rank() % STACK * SIDE, M - SIDE), 0), corner.column});
  }
}

/// Calls `visit(n, corner, step)` for the block's n-th step, and gives their number.
template <typename Visit>
__device__ ISOKERN_INLINE inline unsigned each_step(Visit visit) {
  unsigned n = 0;
  each_tile([&](Corner corner) {
#pragma unroll 1
    for (int step = rank() / STACK * STEPS; step < (rank() / STACK + 1) * STEPS; ++step)
      visit(n++, corner, step);
  });
  return n;
}

__device__ inline void load_factors(Shared& shared, Map& a, Map& w) {
  constexpr int BYTES = ((M < SIDE ? M : SIDE) + TILE_N) * SIDE;
  const int slice = rank() % STACK * (TILE_N / STACK);
  const unsigned steps = each_step([&](unsigned n, Corner corner, int step) {
    Stage& stage = shared.ring.claim(n, BYTES);
    Mbarrier& landed = shared.ring.landed(n);
    if (STACK == 1) w.load(stage.w, corner.column, step * SIDE, landed);
    if (STACK > 1) w.multicast(stage.w[slice], corner.column + slice, step * SIDE, landed, (1 << STACK) - 1);
    a.load(stage.a, corner.row, step * SIDE, landed);
  });
  if (STACK > 1) shared.ring.drain(steps);
}

/// The scales need not be aligned as TMA demands. So some warps take turns, and each has a step's scales in
/// registers before its stage is free.
__device__ inline void load_scales(Shared& shared, int turn, const float* a_scales, const float* w_scales) {
  const int lane = threadIdx.x % 32;
  each_step([&](unsigned n, Corner corner, int step) {
    if (n % SCALE_WARPS != turn) return;
    float of_rows[SIDE / 32];
#pragma unroll
    for (int i = 0; i < SIDE / 32; ++i)
      of_rows[i] = a_scales[step * M + min(corner.row + 32 * i + lane, M - 1)];
    const float of_columns =
        w_scales[min(corner.column / SIDE + lane % ACROSS, (N - 1) / SIDE) * (K / SIDE) + step];
    Stage& stage = shared.ring.await_free(n);
    shared.scales_read[n % STAGES].wait(n / STAGES - 1);
#pragma unroll
    for (int i = 0; i < SIDE / 32; ++i) stage.a_scales[32 * i + lane] = of_rows[i];
    if (lane < ACROSS) stage.w_scales[lane] = of_columns;
    shared.ring.landed(n).arrive();
  });
}

/// A warpgroup's product over one block of scales.
struct Part {
  WarpgroupTile<SIDE> tile;
  float scales[2];  // of the lane's two rows

  __device__ ISOKERN_INLINE void start(const Stage& stage, int warp, int across) {
    const auto a = SharedFactor<>::at(stage.a[warp / 4 * 64]);
    const auto w = SharedFactor<>::at(stage.w).moved_by(across * SIDE * SIDE);
    begin_products();
#pragma unroll
    for (int k = 0; k < SIDE; k += 32) tile.add_fp8(a.moved_by(k), w.moved_by(k), k > 0);
    commit_products();
    const int row = 16 * warp + threadIdx.x % 32 / 4;
    scales[0] = stage.a_scales[row] * stage.w_scales[across];
    scales[1] = stage.a_scales[row + 8] * stage.w_scales[across];
  }

  __device__ ISOKERN_INLINE void add_to(float (&sums)[TILE_N / 2], int across) const {
#pragma unroll
    for (int i = 0; i < SIDE / 2; ++i) sums[across * SIDE / 2 + i] += tile.sums[i] * scales[i / 2 % 2];
  }
};

/// A wide tile's sums leave registers for one part. With a narrow tile, the parts of several steps follow one
/// another closely, and each is added while the next is multiplied.
constexpr int RUN = ACROSS > 1 ? 1 : STEPS % 4 == 0 ? 4 : STEPS % 2 == 0 ? 2 : 1;

__device__ ISOKERN_INLINE inline void multiply_run(Shared& shared, float (&sums)[TILE_N / 2], int warp,
                                                   unsigned n) {
  const auto release = [&](unsigned step) {
    shared.scales_read[step % STAGES].arrive();
    __syncwarp();
    shared.ring.release(step);
  };
  if constexpr (ACROSS > 1) {
    const Stage& stage = shared.ring.await(n);
#pragma unroll
    for (int across = 0; across < ACROSS; ++across) {
      Part part;
      part.start(stage, warp, across);
      part.tile.wait();
      if (across == ACROSS - 1) release(n);
      part.add_to(sums, across);
    }
  } else {
    Part parts[2];
    parts[0].start(shared.ring.await(n), warp, 0);
#pragma unroll
    for (int i = 0; i < RUN; ++i) {
      if (i + 1 < RUN) parts[(i + 1) % 2].start(shared.ring.await(n + i + 1), warp, 0);
      i + 1 < RUN ? parts[i % 2].tile.wait<1>() : parts[i % 2].tile.wait();
      release(n + i);
      parts[i % 2].add_to(sums, 0);
    }
  }
}

__device__ ISOKERN_INLINE inline void consume(Shared& shared, int warp, Map& c) {
  unsigned n = 0;
  unsigned boxes_sent = 0;
  each_tile([&](Corner corner) {
    float sums[TILE_N / 2] = {};
#pragma unroll 1
    for (int step = 0; step < STEPS; step += RUN, n += RUN) multiply_run(shared, sums, warp, n);
    corner.row += 16 * warp;
    if (corner.row >= M) return;
    if (!shared.inboxes[warp / PARTS].add_parts(sums, rank(), warp % PARTS)) return;
    shared.outboxes[warp].put_all(sums, c, corner, boxes_sent);
  });
  wait_for_stores();
}

extern "C" __global__ void __launch_bounds__(384, 1)
    gemm(__grid_constant__ Map a, __grid_constant__ Map w, const float* a_scales, const float* w_scales,
         __grid_constant__ Map c) {
  constexpr int LOADER_REGISTERS = 40;
  constexpr int WORKER_REGISTERS = 232;
  Shared& shared = aligned_shared<Shared>();
  const int warp = uniform_warp();
  if (warp == WARPS && elected()) a.prefetch(), w.prefetch(), c.prefetch();
  if (warp < WARPS / PARTS) shared.inboxes[warp].init();
  if (threadIdx.x < STAGES) shared.scales_read[threadIdx.x].init(32 * WARPS);
  shared.ring.init();
  CLUSTER > 1 ? cluster_sync() : __syncthreads();
  if (warp >= WARPS) {
    give_registers<LOADER_REGISTERS>();
    if (warp > WARPS) load_scales(shared, warp - WARPS - 1, a_scales, w_scales);
    if (warp == WARPS && elected()) load_factors(shared, a, w);
  } else {
    take_registers<WORKER_REGISTERS>();
    consume(shared, warp, c);
  }
}
