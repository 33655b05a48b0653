// A thread takes whole rows, so it stores 16 bytes at a time. Rows are not aligned for loads that wide, but a
// warp's narrow ones share their lines in L1. Rejected rows are loaded too: they share sectors with their
// neighbours, and waiting for the mask would take a second trip to memory.
//@ BYTES = M * (4 * K + 17)
//@ BLOCK = tune(128, 256)
//@ ROWS = tune(1, 2, 4)
//@ constants(M, K, BLOCK, ROWS, BYTES)
//@ launch(slice_mask, grid=cdiv(M, BLOCK * ROWS), block=BLOCK, args=[x, keep, y])
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<M, BLOCK, ROWS, 1, BYTES>;

extern "C" __global__ void __launch_bounds__(BLOCK)
    slice_mask(const float* x, const unsigned char* keep, float* y) {
  constexpr int WIDTH = pack_width<float>(K);
  Pack<float, WIDTH> fields[ROWS][4 / WIDTH];
  Own::each([&](int k, long long row) {
#pragma unroll
    for (int j = 0; j < 4 / WIDTH; ++j) fields[k][j] = load_streamed<WIDTH, BYTES>(x + row * K + j * WIDTH);
  });
  const auto kept = Own::load(keep);
  Own::each([&](int k, long long row) {
    store_pack<4>(y + row * 4, [&](int i) { return kept[k].items[0] ? fields[k][i / WIDTH][i % WIDTH] : 0; });
  });
}
