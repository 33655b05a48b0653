// A patch's rows are only 28 or 32 bytes long, but a whole strip of patches is one run of memory in each
// channel and one in the result. So a block reads a strip into shared memory, and cuts it up from there.
//@ BLOCK = tune(512, 128, 256)
//@ STRIP = C * P * P * ACROSS
//@ require(STRIP <= 64 * 1024)
//@ constants(C, P, DOWN, ACROSS, STRIP, BLOCK, BYTES=4 * numel(x))
//@ launch(patchify, grid=[DOWN, B], block=BLOCK, shared=2 * STRIP, args=[x, y])
#include <isokern/rearrange.cuh>
#include <isokern/shared.cuh>

using namespace isokern;
using T = __nv_bfloat16;

constexpr int RUN = STRIP / C, WIDTH = pack_width<T>(RUN), PIECE = pack_width<T>(P);
// A pack of the result holds pieces of at most two rows of patches.
constexpr int OUT = WIDTH <= P + PIECE ? WIDTH : PIECE;

extern "C" __global__ void __launch_bounds__(BLOCK) patchify(const T* x, T* y) {
  T* strip = dynamic_shared<T>();
  x += (blockIdx.y * (long long)(C * DOWN) + blockIdx.x) * RUN;
  y += (blockIdx.y * (long long)DOWN + blockIdx.x) * STRIP;

  Pack<T, WIDTH> packs[(STRIP / WIDTH + BLOCK - 1) / BLOCK];
  each_pack_of_block<STRIP, BLOCK, WIDTH>([&](int k, unsigned at) {
    packs[k] = load_streamed<WIDTH, BYTES>(x + at + at / RUN * ((DOWN - 1) * RUN));
  });
  issue_loads();
  each_pack_of_block<STRIP, BLOCK, WIDTH>([&](int k, unsigned at) { write_pack(strip + at, packs[k]); });
  __syncthreads();

  const auto start_of = [](unsigned row) { return row * (ACROSS * P) - row / (C * P) * (STRIP - P); };
  each_pack_of_block<STRIP, BLOCK, OUT>([&](int, unsigned at) {
    const unsigned column = at % P, own = start_of(at / P) + column, next = start_of(at / P + 1) + column - P;
    Pack<T, OUT> pack;
#pragma unroll
    for (int i = 0; i < OUT; i += PIECE) {
      const auto piece = get_shared<PIECE>(strip + ((i == 0 || column < P - i ? own : next) + i));
      memcpy(&pack.items[i], &piece, sizeof piece);
    }
    write_pack(y + at, pack);
  });
}
