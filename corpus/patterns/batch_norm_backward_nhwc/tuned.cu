// Where a cluster for each narrow strip of channels fills the device, it keeps its strip on chip while it
// agrees on the sums, and one launch does all. Otherwise one launch makes partial sums, and in a second each
// block adds them up and goes back over its rows, from those that are still in L2.
//@ M = B * H * W
//@ WIDTH = min(16 // itemsize(T), C & -C)
//@ STRIP = tune(4, 2, 8)
//@ FUSED = tune(int(split_parts(M, cdiv(C, 4 * WIDTH), 2 * SMS, 0, 256) < 32), 0)
//@ LANES = min(STRIP if FUSED else 2 * STRIP, next_pow2(C // WIDTH))
//@ GROUPS = 256 // LANES
//@ TILES = cdiv(C, LANES * WIDTH)
//@ WANTED = split_parts(M, TILES, max(1, 2 * SMS // TILES) * TILES, 0, 256)
//@ PARTS = min(16, next_pow2(WANTED + 1) // 2) if FUSED else WANTED
//@ CHUNK = split_chunk(M, PARTS, 1)
//@ STEPS = cdiv(CHUNK, GROUPS)
//@ HELD = min(7, cdiv(STEPS, 2))
//@ MOST_STASHED = tune(10, 6)
//@ STASHED = min(STEPS - HELD, MOST_STASHED) if FUSED else 0
//@ require(M * C < 2**31)
//@ constants(T, M, C, WIDTH, LANES, GROUPS, PARTS, CHUNK, STEPS, HELD, STASHED,
//@           CLUSTER=PARTS if FUSED else 1)
//@ partial = scratch(f32, [2, PARTS, C], when=not FUSED)
//@ launch(fused, grid=[TILES, PARTS], block=256, cluster=[1, PARTS],
//@        shared=512 * STASHED * WIDTH * itemsize(T),
//@        args=[grad, x, mean, rstd, weight, grad_x, grad_weight, grad_bias], when=FUSED)
//@ launch(sum_rows, grid=[TILES, PARTS], block=256, args=[grad, x, mean, partial], when=not FUSED)
//@ launch(apply, grid=[TILES, PARTS], block=256, overlap=True, when=not FUSED,
//@        args=[grad, x, mean, rstd, weight, partial, grad_x, grad_weight, grad_bias])
#include <isokern/cluster.cuh>
#include <isokern/column.cuh>
#include <isokern/two_passes.cuh>

using namespace isokern;

constexpr int COLUMNS = LANES * WIDTH, SHARES = 256 / COLUMNS;
using Passes = TwoPasses<T, WIDTH, 256, STEPS, HELD, STASHED>;

/// The first of the channels that this thread streams, and the one for which it adds up sums.
__device__ inline int streamed_channel() { return blockIdx.x * COLUMNS + threadIdx.x % LANES * WIDTH; }
__device__ inline int summed_channel() { return blockIdx.x * COLUMNS + threadIdx.x % COLUMNS; }

struct Where {
  __device__ int operator()(int step) const {
    const int first = blockIdx.y * CHUNK, row = first + step * GROUPS + threadIdx.x / LANES;
    const bool inside = row < min(first + CHUNK, M) && (C % COLUMNS == 0 || streamed_channel() < C);
    return inside ? row * C + streamed_channel() : -1;
  }
};

/// Over the SHARES threads that have the same summed_channel().
__device__ inline float2 sum_shares(float dot, float sum) {
  __shared__ ColumnTable<SHARES, COLUMNS, 1> tables[2];
  tables[0].put({dot});
  tables[1].put({sum});
  __syncthreads();
  return {tables[0].total(threadIdx.x % COLUMNS), tables[1].total(threadIdx.x % COLUMNS)};
}

/// The block's sums of dy * (x - mean) and of dy, for summed_channel().
__device__ inline float2 sum_block(Passes& passes, const float* mean) {
  const auto centres = load_reused<WIDTH>(mean + min(streamed_channel(), C - WIDTH));
  float dots[WIDTH] = {}, sums[WIDTH] = {};
  passes.first(Where{}, [&](const Pack<T, WIDTH>& dy, const Pack<T, WIDTH>& h) {
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) {
      dots[i] += dy[i] * (h[i] - centres[i]);
      sums[i] += dy[i];
    }
  });
  __shared__ ColumnTable<GROUPS, LANES, WIDTH> tables[2];
  tables[0].put(dots);
  tables[1].put(sums);
  __syncthreads();
  const int column = threadIdx.x % COLUMNS, first = threadIdx.x / COLUMNS * WIDTH;
  return sum_shares(tables[0].total<WIDTH>(column, first), tables[1].total<WIDTH>(column, first));
}

/// Of summed_channel(). They are loaded early, since they come from DRAM.
struct Parameters {
  float centre, scale, weight;

  __device__ Parameters(const float* mean, const float* rstd, const float* weights) {
    const int channel = min(summed_channel(), C - 1);
    centre = __ldcg(mean + channel), scale = __ldcg(rstd + channel), weight = __ldcg(weights + channel);
  }
};

/// The first COLUMNS threads bring the sums over all rows, and make of them a plane in dy and x for each
/// channel.
__device__ inline void store_gradients(Passes& passes, const Parameters& own, float2 sums, T* grad_x,
                                       float* grad_weight, float* grad_bias) {
  __shared__ Pack<float, WIDTH> gains[LANES], slopes[LANES], shifts[LANES];
  if (threadIdx.x < COLUMNS) {
    const int lane = threadIdx.x / WIDTH, i = threadIdx.x % WIDTH;
    const float gain = own.scale * own.weight, slope = sums.x * own.scale * own.scale * gain * (1.0f / M);
    gains[lane].items[i] = gain;
    slopes[lane].items[i] = -slope;
    shifts[lane].items[i] = own.centre * slope - sums.y * gain * (1.0f / M);
    if (blockIdx.y == 0 && summed_channel() < C) {
      grad_weight[summed_channel()] = sums.x * own.scale;
      grad_bias[summed_channel()] = sums.y;
    }
  }
  __syncthreads();
  const auto gain = gains[threadIdx.x % LANES], slope = slopes[threadIdx.x % LANES],
             shift = shifts[threadIdx.x % LANES];
  passes.second(grad_x, Where{},
                [&](int i, float dy, float h) { return fmaf(dy, gain[i], fmaf(h, slope[i], shift[i])); });
}

extern "C" __global__ void __launch_bounds__(256, 2)
    fused(const T* grad, const T* x, const float* mean, const float* rstd, const float* weight, T* grad_x,
          float* grad_weight, float* grad_bias) {
  __shared__ float2 of_block[CLUSTER][COLUMNS];
  const Parameters parameters(mean, rstd, weight);
  cluster_arrive_relaxed();
  Passes passes(grad, x);
  const float2 own = sum_block(passes, mean);

  cluster_wait();
  for (int rank = threadIdx.x / COLUMNS; rank < CLUSTER; rank += SHARES)
    *in_block(&of_block[blockIdx.y][threadIdx.x % COLUMNS], rank) = own;
  cluster_sync();
  float2 all = {};
  if (threadIdx.x < COLUMNS) {
    for (const auto& sums : of_block) all.x += sums[threadIdx.x].x, all.y += sums[threadIdx.x].y;
  }
  store_gradients(passes, parameters, all, grad_x, grad_weight, grad_bias);
}

extern "C" __global__ void __launch_bounds__(256, 2)
    sum_rows(const T* grad, const T* x, const float* mean, float* partial) {
  let_next_start();
  Passes passes(grad, x);
  const float2 own = sum_block(passes, mean);
  if (threadIdx.x >= COLUMNS || summed_channel() >= C) return;
  partial[blockIdx.y * C + summed_channel()] = own.x;
  partial[(PARTS + blockIdx.y) * C + summed_channel()] = own.y;
}

extern "C" __global__ void __launch_bounds__(256, 2)
    apply(const T* grad, const T* x, const float* mean, const float* rstd, const float* weight,
          const float* partial, T* grad_x, float* grad_weight, float* grad_bias) {
  const Parameters parameters(mean, rstd, weight);
  Passes passes(grad, x);
  wait_for_previous();
  const float dot = sum_parts<PARTS, C, SHARES>(partial, threadIdx.x / COLUMNS, summed_channel());
  const float sum = sum_parts<PARTS, C, SHARES>(partial + PARTS * C, threadIdx.x / COLUMNS, summed_channel());
  passes.resume(Where{});
  store_gradients(passes, parameters, sum_shares(dot, sum), grad_x, grad_weight, grad_bias);
}
