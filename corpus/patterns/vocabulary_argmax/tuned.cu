// A cluster of blocks shares each row, and agrees on the winner with no second launch. A thread keeps only
// its best pack, and looks for the place within it once, at the end. Rows that are not whole packs, as
// GPT-2's of 50,257, go to logits.cuh.
//@ WAVES = tune(4 if B < SMS else 1, 1, 2, 4)
//@ WIDTH = 16 // itemsize(T)
//@ CHUNK = split_chunk(V, min(MAX_CLUSTER, split_parts(V, B, WAVES * SMS, 8192, 4096)), 32 * WIDTH)
//@ PARTS = cdiv(V, CHUNK)
//@ BLOCK = tune(128 if CHUNK <= 10 * 128 * WIDTH else 256, 128, 256)
//@ constants(T, B, V, BLOCK, WIDTH, CHUNK, PARTS, PACKS=min(10, cdiv(CHUNK, BLOCK * WIDTH)))
//@ WHOLE = V % WIDTH == 0
//@ launch(argmax, grid=[PARTS, B], block=BLOCK, cluster=PARTS, args=[logits, token], when=WHOLE)
//@ launch(argmax_odd, grid=PARTS * B, block=BLOCK, cluster=PARTS, args=[logits, token], when=not WHOLE)
#include <isokern/logits.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(BLOCK, 1) argmax(const T* logits, long long* token) {
  if (PARTS > 1) prepare_cluster_reductions();
  logits += blockIdx.y * (long long)V;
  const int end = min((int(blockIdx.x) + 1) * CHUNK, V);

  Indexed best{-INFINITY, 0};
  Pack<T, WIDTH> best_pack{};
  for (int first = blockIdx.x * CHUNK + threadIdx.x * WIDTH; first < end; first += PACKS * BLOCK * WIDTH) {
    // Past the end it reads the last pack again, which cannot beat itself.
    const auto at = [&](int k) { return min(first + k * BLOCK * WIDTH, end - WIDTH); };
    Pack<T, WIDTH> packs[PACKS];
#pragma unroll
    for (int k = 0; k < PACKS; ++k) packs[k] = load_once<WIDTH>(logits + at(k));
#pragma unroll
    for (int k = 0; k < PACKS; ++k) {
      const float top = pack_maximum(packs[k]);
      if (exceeds(top, best.value)) best = {top, at(k)}, best_pack = packs[k];
    }
  }
  best.index += place_of_maximum(best_pack, best.value);

  if constexpr (PARTS > 1) {
    best = cluster_reduce<BLOCK, PARTS>(best, ArgMax{});
  } else {
    best = group_reduce<BLOCK>(best, ArgMax{});
  }
  if (blockIdx.x == 0 && threadIdx.x == 0) token[blockIdx.y] = best.index;
}

extern "C" __global__ void __launch_bounds__(BLOCK, 1) argmax_odd(const T* logits, long long* token) {
  Logits<T, B, V, PARTS * BLOCK, BLOCK, PACKS> row(logits);
  row.store_scalar<long long>(token, row.argmax().index);
}
