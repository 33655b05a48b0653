// A pack that lies wholly above the diagonal is never loaded, which saves a quarter of the traffic. Packs are
// aligned whatever the rows' length, so one may run on into the next row.
//@ COUNT = numel(x)
//@ WIDTH = 8 if S >= 8 else 1
//@ SCALE = rsqrt(D)
//@ BYTES = 3 * COUNT
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(4 if BYTES < 32e6 else 2, 1, 2, 4)
//@ constants(S, SCALE, COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(causal_mask_scale, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, y])
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

struct Mask {
  int row, column;  // of a pack's first element

  __device__ explicit Mask(Own::Index at) : row(at / S % S), column(at % S) {}

  __device__ bool is_in_next_row(int i) const { return S % WIDTH != 0 && column + i >= S; }
  __device__ bool hides_all() const { return column > row && !is_in_next_row(WIDTH - 1); }
  __device__ bool hides(int i) const {
    return is_in_next_row(i) ? column + i - S > (row == S - 1 ? 0 : row + 1) : i > row - column;
  }
};

extern "C" __global__ void __launch_bounds__(BLOCK)
    causal_mask_scale(const __nv_bfloat16* x, __nv_bfloat16* y) {
  Pack<__nv_bfloat16, WIDTH> scores[PACKS] = {};
  Own::each([&](int k, Own::Index at) {
    if (!Mask(at).hides_all()) scores[k] = Own::load_at(x, at);
  });
  Own::each([&](int k, Own::Index at) {
    const Mask mask(at);
    Own::store_at(y, at, [&](int i) { return mask.hides(i) ? -INFINITY : scores[k][i] * SCALE; });
  });
}
