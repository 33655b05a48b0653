// Reads each matrix once. A block walks down a chunk of rows, writing the input's gradient as it goes and
// keeping the scale's in registers. A second launch, which starts while it drains, adds the blocks' shares.
//
// A thread has OWN elements of a row: 16 bytes of it, or more where a block would be too
// small. `N & -N` is the greatest power of two that divides N.
//@ FULL = 16 // itemsize(T)
//@ WIDTH = min(FULL, N & -N)
//@ OWN = FULL if N <= 1024 * FULL else FULL * cdiv(N, 512 * FULL)
//@ THREADS = min(next_pow2(cdiv(N, OWN)), cdiv(N, 32 * OWN) * 32)
//@ IN_A_WARP = cdiv(32, THREADS)
//
// Each multiprocessor gets one chunk. In its block, GROUPS groups of threads take ROWS rows each at a time.
//@ CHUNK = split_chunk(M, split_parts(M, 1, SMS, min_k=0, min_part=8), 1)
//@ PARTS = cdiv(M, CHUNK)
//@ ROWS = tune(2 if N <= 640 * FULL else 1, 1, 4)
//@ WANTED = cdiv(CHUNK, ROWS) if cdiv(CHUNK, ROWS) * THREADS <= 640 else max(1, 512 // THREADS)
//@ GROUPS = IN_A_WARP * cdiv(WANTED, IN_A_WARP)
//
// A stage in shared memory holds a share of both matrices and a statistic, for each thread and row.
//@ SLOT = ROWS * (GROUPS * THREADS * (2 * OWN * itemsize(T) + 4) + 2 * 32)
//@ MOST_STAGES = tune(2 if ROWS > 1 else 3, 2, 3)
//@ ROOM_FOR_SUMS = 27 * 1024
//@ STAGES = min(MOST_STAGES, cdiv(CHUNK, GROUPS * ROWS), max(1, (MAX_SHARED - ROOM_FOR_SUMS) // SLOT))
//
// Write the input's gradient and each block's share of the scale's, and then add up the shares.
//@ require(SLOT <= MAX_SHARED - 1024 and OWN <= 64)
//@ constants(T, M, N, WIDTH, OWN, THREADS, GROUPS, ROWS, STAGES, CHUNK, PARTS)
//@ partial = scratch(f32, [PARTS, N])
//@ launch(backward, grid=PARTS, block=GROUPS * THREADS, shared=STAGES * SLOT,
//@        args=[grad, x, rstd, weight, grad_x, partial])
//@ launch(finish, grid=cdiv(N, 16), block=256, args=[partial, grad_weight], overlap=True)
#include <isokern/row_pipeline.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(GROUPS* THREADS, 1)
    backward(const T* grad, const T* x, const float* rstd, const T* weight, T* grad_x, float* partial) {
  RowPipeline<M, N, WIDTH, OWN, THREADS, GROUPS, CHUNK, ROWS, STAGES, 1LL * M * N * sizeof(T)> rows;
  const auto grads = rows.queue(grad), xs = rows.queue(x);
  const auto rstds = rows.queue_per_row(rstd);
  const auto w = rows.load_columns(weight);
  float down[1][OWN] = {};

  const auto work = [&](int step) {
    float g[ROWS][OWN], normal[ROWS][OWN], scale[ROWS];
    Floats<ROWS> along = {};
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      const auto dy = grads(step, r), h = xs(step, r);
      scale[r] = rstds(step, r);
#pragma unroll
      for (int i = 0; i < OWN; ++i) {
        normal[r][i] = h[i] * scale[r];
        g[r][i] = dy[i] * w[i];
        along[r] += g[r][i] * normal[r][i];
        down[0][i] += dy[i] * normal[r][i];
      }
    }
    along = rows.sum_along(step, along);
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      const float slope = along[r] * (1.0f / N);
      rows.store(grad_x, step, r, [&](int i) { return (g[r][i] - normal[r][i] * slope) * scale[r]; });
    }
  };
  rows.run(work, grads, xs, rstds);
  rows.store_sums(partial, down);
}

extern "C" __global__ void __launch_bounds__(256) finish(const float* partial, float* grad_weight) {
  finish_into<PARTS, N, 16>(partial, grad_weight);
}
