// Reads each of the six matrices once, and writes no intermediate. A block walks down a chunk of rows with
// the three column sums in registers. A second launch, which starts while it drains, adds the blocks' shares.
//
// A thread has OWN elements of a row: 16 bytes of it, or more where a block would be too
// small. `N & -N` is the greatest power of two that divides N.
//@ FULL = 16 // itemsize(T)
//@ WIDTH = min(FULL, N & -N)
//@ OWN = FULL if N <= 1024 * FULL else FULL * cdiv(N, 512 * FULL)
//@ THREADS = min(next_pow2(cdiv(N, OWN)), cdiv(N, 32 * OWN) * 32)
//@ IN_A_WARP = cdiv(32, THREADS)
//
// Each multiprocessor gets one chunk. In its block, GROUPS groups of threads take a row each at a time.
//@ CHUNK = split_chunk(M, split_parts(M, 1, SMS, min_k=0, min_part=3), 1)
//@ PARTS = cdiv(M, CHUNK)
//@ BLOCK = tune(512, 384, 640)
//@ WANTED = min(CHUNK, max(1, BLOCK // THREADS))
//@ GROUPS = IN_A_WARP * cdiv(WANTED, IN_A_WARP)
//
// A stage in shared memory holds, for each thread, a share of five matrices and the mask, and two statistics.
//@ SLOT = GROUPS * THREADS * (5 * OWN * itemsize(T) + OWN + 8) + 6 * 32
//@ ROOM_FOR_SUMS = 27 * 1024
//@ STAGES = min(2, cdiv(CHUNK, GROUPS), max(1, (MAX_SHARED - ROOM_FOR_SUMS) // SLOT))
//
// Write the two gradients, and each block's share of the column sums.
//@ require(SLOT <= MAX_SHARED - 1024 and OWN <= 64)
//@ constants(T, M, N, WIDTH, OWN, THREADS, GROUPS, STAGES, CHUNK, PARTS)
//@ partial = scratch(f32, [3, PARTS, N])
//@ launch(backward, grid=PARTS, block=GROUPS * THREADS, shared=STAGES * SLOT,
//@        args=[grad_skip, grad_q, grad_k, grad_v, x, kept, mean, rstd, weight, grad_x, grad_dense, partial])
//
// Add up the shares.
//@ launch(finish, grid=[cdiv(N, 16), 3], block=256, args=[partial, grad_weight, grad_bias, grad_dense_bias],
//@        overlap=True)
#include <isokern/row_pipeline.cuh>

using namespace isokern;

/// The share of its elements that the dropout kept.
constexpr float kKept = 0.9f;

extern "C" __global__ void __launch_bounds__(GROUPS* THREADS, 1)
    backward(const T* grad_skip, const T* grad_q, const T* grad_k, const T* grad_v, const T* x,
             const unsigned char* kept, const float* mean, const float* rstd, const T* weight, T* grad_x,
             T* grad_dense, float* partial) {
  RowPipeline<M, N, WIDTH, OWN, THREADS, GROUPS, CHUNK, 1, STAGES, 2LL * M * N * sizeof(T)> rows;
  const auto skips = rows.queue(grad_skip);
  const auto qs = rows.queue(grad_q);
  const auto ks = rows.queue(grad_k);
  const auto vs = rows.queue(grad_v);
  const auto xs = rows.queue(x);
  const auto masks = rows.queue(kept);
  const auto means = rows.queue_per_row(mean);
  const auto rstds = rows.queue_per_row(rstd);
  const auto w = rows.load_columns(weight);
  // The column sums: the gradients of the weight, of the bias, and of the dense layer's bias.
  float down[3][OWN] = {};

  const auto work = [&](int step) {
    const auto skip = skips(step, 0), q = qs(step, 0), k = ks(step, 0), v = vs(step, 0), h = xs(step, 0);
    const auto mask = masks(step, 0);
    const float centre = means(step, 0);
    const float scale = rstds(step, 0);
    float g[OWN], normal[OWN];
    Floats<2> along = {};
#pragma unroll
    for (int i = 0; i < OWN; ++i) {
      const float dy = skip[i] + q[i] + k[i] + v[i];
      normal[i] = (h[i] - centre) * scale;
      g[i] = dy * w[i];
      along[0] += g[i];
      along[1] += g[i] * normal[i];
      down[0][i] += dy * normal[i];
      down[1][i] += dy;
    }
    along = rows.sum_along(step, along);

    float dx[OWN], dropped[OWN];
#pragma unroll
    for (int i = 0; i < OWN; ++i) {
      dx[i] = (g[i] - along[0] * (1.0f / N) - normal[i] * (along[1] * (1.0f / N))) * scale;
      dropped[i] = mask[i] != 0 ? dx[i] * (1 / kKept) : 0;
      down[2][i] += dropped[i];
    }
    rows.store(grad_x, step, 0, [&](int i) { return dx[i]; });
    rows.store(grad_dense, step, 0, [&](int i) { return dropped[i]; });
  };
  rows.run(work, skips, qs, ks, vs, xs, masks, means, rstds);
  rows.store_sums(partial, down);
}

extern "C" __global__ void __launch_bounds__(256)
    finish(const float* partial, float* grad_weight, float* grad_bias, float* grad_dense_bias) {
  finish_into<PARTS, N, 16>(partial, grad_weight, grad_bias, grad_dense_bias);
}
