// A patch's rows are only 28 or 32 bytes long, but a whole strip of patches is one run of memory in each
// channel and one in the result. So a block reads a strip into shared memory, and cuts it up from there.
//@ BLOCK = tune(512, 128, 256, 1024)
//@ STRIP = C * P * P * ACROSS
//@ require(STRIP <= 64 * 1024)
//@ constants(C, P, DOWN, ACROSS, STRIP, BLOCK)
//@ launch(patchify, grid=[DOWN, B], block=BLOCK, shared=2 * STRIP, args=[x, y])
#include <isokern/rearrange.cuh>
#include <isokern/shared.cuh>

using namespace isokern;
using T = __nv_bfloat16;

constexpr int RUN = STRIP / C, WIDTH = pack_width<T>(RUN), PIECE = pack_width<T>(P);

extern "C" __global__ void __launch_bounds__(BLOCK, 1) patchify(const T* x, T* y) {
  T* strip = dynamic_shared<T>();
  x += (blockIdx.y * (long long)(C * DOWN) + blockIdx.x) * RUN;
  y += (blockIdx.y * (long long)DOWN + blockIdx.x) * STRIP;

  Pack<T, WIDTH> packs[(STRIP / WIDTH + BLOCK - 1) / BLOCK];
  each_pack_of_block<STRIP, BLOCK, WIDTH>(
      [&](int k, unsigned at) { packs[k] = load_once<WIDTH>(x + at + at / RUN * ((DOWN - 1) * RUN)); });
  each_pack_of_block<STRIP, BLOCK, WIDTH>([&](int k, unsigned at) { put_shared(strip + at, packs[k]); });
  __syncthreads();

  each_pack_of_block<STRIP, BLOCK, WIDTH>([&](int, unsigned at) {
    Pack<T, WIDTH> pack;
#pragma unroll
    for (int i = 0; i < WIDTH; i += PIECE) {
      const unsigned row = (at + i) / P, patch = row / (C * P);
      const auto piece = get_shared<PIECE>(strip + (row % (C * P) * ACROSS + patch) * P + (at + i) % P);
      memcpy(&pack.items[i], &piece, sizeof piece);
    }
    put(y + at, pack);
  });
}
