// A vocabulary is seldom a multiple of 8, so most rows do not start on 16 bytes. But rows 8 apart are off by
// the same amount. Each group of threads takes only such rows and loads aligned packs, a little wider than
// its tile; the groups' sums are shifted back into line where they meet.
//
// WAVES blocks share a multiprocessor. A tile's packs may begin up to LEAD elements before it. It is as wide
// as fills whole waves, but spans at least 16 packs, and leaves its block eight groups.
//@ WAVES = tune(1, 2)
//@ MOST_THREADS = 1024 // WAVES
//@ LEAD = 7
//@ WANTED_TILES = WAVES * SMS * cdiv(N, WAVES * SMS * (MOST_THREADS - LEAD))
//@ COLUMNS = max(cdiv(N, WANTED_TILES), 16 * 8 - LEAD)
//@ LANES = cdiv(COLUMNS + LEAD, 8)
//@ GROUPS = MOST_THREADS // LANES // 8 * 8
//@ TILES = cdiv(N, COLUMNS)
//
// The rows are split too, unless the tiles alone nearly fill the device.
//@ NEARLY_FULL = max(WAVES * SMS * 7 // 8, 1)
//@ CHUNK = split_chunk(M, split_parts(M, TILES, NEARLY_FULL, min_k=128, min_part=64), 8)
//@ PARTS = cdiv(M, CHUNK)
//
// Sum each part's rows, with DEPTH of them on their way to each thread.
//@ DEPTH = cdiv(CHUNK, GROUPS) if CHUNK <= 8 * GROUPS else 4
//@ constants(M, N, WAVES, DEPTH, COLUMNS, LANES, GROUPS, CHUNK, PARTS)
//@ partial = scratch(f32, [PARTS, N], when=PARTS > 1)
//@ launch(sum_rows, grid=[TILES, PARTS], block=GROUPS * LANES,
//@        args=[grad, token_weight, partial if PARTS > 1 else grad_bias])
//
// Add up the parts, if there are several.
//@ launch(finish, grid=cdiv(N, 128), block=256, args=[partial, grad_bias], overlap=True, when=PARTS > 1)
#include <isokern/column.cuh>
#include <isokern/ragged.cuh>

using namespace isokern;

struct Token {
  Pack<__nv_bfloat16, 8> grad;
  float weight;
};

extern "C" __global__ void __launch_bounds__(GROUPS* LANES, WAVES)
    sum_rows(const __nv_bfloat16* grad, const float* token_weight, float* partial) {
  const int left = blockIdx.x * COLUMNS;
  const int width = min(COLUMNS, N - left);
  const int first = blockIdx.y * CHUNK;
  const auto shift = [&](unsigned group) { return int((group * N + left) % 8); };
  const int group = threadIdx.x / LANES;
  const int column = int(threadIdx.x % LANES * 8) - shift(group);
  let_next_start();

  float own[8] = {};
  walk<DEPTH, GROUPS>(
      first + group, column < width ? min(first + CHUNK, M) : 0,
      [&](long long row) {
        const long long at = row * N + left + column;
        return Token{load_up_to_end<8, 1LL * M * N>(grad, at, [&] { return load_reused<8>(grad + at); }),
                     __ldg(token_weight + row)};
      },
      [&](const Token& token) {
#pragma unroll
        for (int i = 0; i < 8; ++i) own[i] = fmaf(token.grad[i], token.weight, own[i]);
      });

  __shared__ ColumnTable<GROUPS, LANES, 8> table;
  table.put(own);
  __syncthreads();
  if (threadIdx.x >= width) return;
  float sum = 0;
#pragma unroll
  for (int g = 0; g < GROUPS; ++g) sum += table.of_group(g, threadIdx.x + shift(g));
  partial[(long long)blockIdx.y * N + left + threadIdx.x] = sum;
}

extern "C" __global__ void __launch_bounds__(256) finish(const float* partial, float* grad_bias) {
  finish_into<PARTS, N, 128>(partial, grad_bias);
}
