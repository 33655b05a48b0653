// A pack that lies wholly above the diagonal is never loaded, which saves a quarter of the traffic. Packs are
// aligned whatever the rows' length, so one may run on into the next row.
//@ COUNT = numel(x)
//@ WIDTH = 8 if S >= 8 else 1
//@ SCALE = rsqrt(D)
//@ BYTES = 3 * COUNT
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(1 if BYTES < 1e6 else 4 if BYTES < 32e6 and S % WIDTH == 0 else 2, 1, 2, 4)
//@ constants(S, SCALE, COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(causal_mask_scale, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, y])
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

/// Where a pack may run into the next row, it has a bit for each element, so that none needs a branch.
class Mask {
 public:
  __device__ explicit Mask(Own::Index at) {
    const int row = at / S % S, column = at % S;
    const int next_row = row == S - 1 ? 0 : row + 1, to_next_row = S - column;
    diagonal_ = row - column;
    shown_ = first_bits(diagonal_ + 1) | (first_bits(to_next_row + next_row + 1) & ~first_bits(to_next_row));
  }

  __device__ bool hides_all() const { return S % WIDTH == 0 ? diagonal_ < 0 : shown_ == 0; }
  __device__ bool hides(int i) const { return S % WIDTH == 0 ? i > diagonal_ : (shown_ & 1 << i) == 0; }

 private:
  __device__ static unsigned first_bits(int count) { return (1u << min(max(count, 0), WIDTH)) - 1; }

  int diagonal_;
  unsigned shown_;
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
