// A plane of 7 x 7 is too short and too odd to be loaded as a row. So a block loads many planes as one run of
// aligned packs, sums each pack in two parts, on either side of a plane's end, and adds up the parts plane by
// plane in shared memory. Planes that are whole packs are rows like any other.
//@ PER_THREAD = tune(16, 32)
//@ SIZE = tune(512 if H * W <= 512 else 256, 128, 256, 512)
//@ M = B * C
//@ N = H * W
//@ AS_RUNS = N % 8 != 0 and 8 < N <= 512
//@ PLANES = max(8, SIZE * PER_THREAD // N // 8 * 8)
//@ NEEDED = min(1024, cdiv(N, PER_THREAD))
//@ THREADS = min(next_pow2(NEEDED), 32 * cdiv(NEEDED, 32))
//@ BLOCK = THREADS * max(1, SIZE // THREADS)
//@ require(N <= 64 * 1024)
//@ constants(M, N, SIZE, THREADS, BLOCK, PLANES=PLANES if AS_RUNS else 0)
//@ launch(pool_runs, grid=cdiv(M, PLANES), block=SIZE, args=[x, y], when=AS_RUNS)
//@ launch(pool_rows, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, args=[x, y], when=not AS_RUNS)
#include <isokern/row.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(BLOCK) pool_rows(const __nv_bfloat16* x, __nv_bfloat16* y) {
  Row<__nv_bfloat16, M, N, THREADS, BLOCK, 0> row(x);
  row.store_scalar(y, __float2bfloat16(row.sum([](float v) { return v; }) * (1.0f / N)));
}

extern "C" __global__ void __launch_bounds__(SIZE) pool_runs(const __nv_bfloat16* x, __nv_bfloat16* y) {
  constexpr int DEPTH = (PLANES * N / 8 - 1) / SIZE + 1;
  // Of each pack: the sum of what is in the plane where it starts, and of what is in the next.
  __shared__ float own_part[DEPTH * SIZE], next_part[DEPTH * SIZE];
  const long long first = blockIdx.x * (long long)PLANES;
  const unsigned planes = min(M - first, (long long)PLANES);

  Pack<__nv_bfloat16, 8> packs[DEPTH] = {};
#pragma unroll
  for (int k = 0; k < DEPTH; ++k) {
    const unsigned at = (k * SIZE + threadIdx.x) * 8;
    if (at < planes * N) packs[k] = load_up_to_end<8, 1LL * M * N, /*BYTES=*/0>(x, first * N + at);
  }
#pragma unroll
  for (int k = 0; k < DEPTH; ++k) {
    const unsigned pack = k * SIZE + threadIdx.x;
    const int left = N - pack * 8 % N;
    float own = packs[k][0], next = 0;
#pragma unroll
    for (int i = 1; i < 8; ++i) {
      if (i < left) {
        own += packs[k][i];
      } else {
        next += packs[k][i];
      }
    }
    own_part[pack] = own, next_part[pack] = next;
  }
  __syncthreads();

#pragma unroll 1
  for (unsigned plane = threadIdx.x; plane < planes; plane += SIZE) {
    const unsigned begin = (plane * N + 7) / 8, end = (plane * N + N + 7) / 8;
    float sum = plane == 0 ? 0 : next_part[begin - 1];
#pragma unroll
    for (int k = 0; k < N / 8; ++k) sum += own_part[begin + k];
    if (begin + N / 8 < end) sum += own_part[end - 1];
    y[first + plane] = __float2bfloat16(sum * (1.0f / N));
  }
}
