// Each block streams one run of the tensor with many 16-byte loads in flight. The block that adds their sums
// has already started, and waits for them.
//@ BLOCK = 512
//@ WAVES = tune(4, 2, 8)
//@ WIDTH = 16 // itemsize(T)
//@ PACKS = cdiv(M * N, WIDTH)
//@ CHUNK = split_chunk(PACKS, split_parts(PACKS, 1, WAVES * SMS, 8192, 2048), 32)
//@ PARTS = cdiv(PACKS, CHUNK)
//@ DEPTH = min(10, cdiv(CHUNK, BLOCK))
//@ require(PACKS < 2**30)
//@ constants(T, BLOCK, DEPTH, WIDTH, PACKS, CHUNK, PARTS, COUNT=M * N)
//@ partial = scratch(f32, [PARTS], when=PARTS > 1)
//@ launch(sum_squares, grid=PARTS, block=BLOCK, args=[x, partial if PARTS > 1 else norm])
//@ launch(finish, grid=1, block=128, args=[partial, norm], overlap=True, when=PARTS > 1)
#include <isokern/column.cuh>
#include <isokern/ragged.cuh>
#include <isokern/reduce.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(BLOCK, 1024 / BLOCK) sum_squares(const T* x, float* partial) {
  const int first = blockIdx.x * CHUNK;
  let_next_start();
  float own[2] = {};
  walk<DEPTH, BLOCK>(
      first + threadIdx.x, min(first + CHUNK, PACKS),
      [&](long long pack) { return load_up_to_end<WIDTH, COUNT, /*BYTES=*/0>(x, pack * WIDTH); },
      [&](const Pack<T, WIDTH>& pack) {
#pragma unroll
        for (int i = 0; i < WIDTH; ++i) own[i % 2] = fmaf(pack[i], pack[i], own[i % 2]);
      });
  const float squares = group_reduce<BLOCK>(own[0] + own[1], Sum{});
  if (threadIdx.x == 0) partial[blockIdx.x] = PARTS > 1 ? squares : sqrtf(squares);
}

extern "C" __global__ void __launch_bounds__(128) finish(const float* partial, float* norm) {
  wait_for_previous();
  const float squares = group_reduce<128>(sum_parts<PARTS, 1, 128>(partial, threadIdx.x), Sum{});
  if (threadIdx.x == 0) *norm = sqrtf(squares);
}
